package container

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"sync"
	"time"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/timing"
)

// build runs a job's steps, and returns the output.
func (s *session) build(ctx context.Context, job run.Job) (Source, error) {
	start := time.Now()
	plan.PrintNotices(emulationNotice(s.EnginePlatform))
	b, err := s.plan(ctx, job)
	if err != nil {
		return Source{}, err
	}
	toolchains, err := s.runSteps(ctx, b)
	if err != nil {
		return Source{}, err
	}
	// The note of a step that Dagger had cached describes the run that built it.
	err = run.PrintSummary(b.Graph, start, func(step plan.Step, name string) (string, error) {
		return s.engine.Read(ctx, b.Containers[step].dir(WorkDir).file(name))
	})
	if err == nil && job.Run.Timings {
		err = s.printTimings(ctx, b, start, toolchains)
	}
	return b.Output(), err
}

func (s *session) plan(ctx context.Context, job run.Job) (Build, error) {
	planner, err := s.plannerFor(ctx, job.Build)
	if err != nil {
		return Build{}, err
	}
	given := s.inputsOf(ctx, job)
	if s.err != nil {
		return Build{}, s.err
	}
	return planner.Build(job, given)
}

func (s *session) inputsOf(ctx context.Context, job run.Job) map[string]Source {
	given := map[string]Source{}
	for _, input := range job.Command.Inputs(&job.Build.Build) {
		given[input.Name] = s.given(ctx, input)
	}
	return given
}

// plannerFor is Planner.For, which also looks whether the user's base for ROCm has micromamba.
func (s *session) plannerFor(ctx context.Context, r spec.Resolved) (Planner, error) {
	if !r.Tools.ROCm || !s.Inputs[BaseInput] {
		return s.For(r), nil
	}
	search := &Container{From: s.builder(s.base), Args: []string{"sh", "-c", "command -v micromamba || true"}}
	found, err := s.engine.Stdout(ctx, search)
	if err != nil || found != "" {
		return s.Planner, explain(err)
	}
	return s.onROCm(s.base), nil
}

// runSteps installs the toolchains while the early steps get the sources. It returns the timing of those installs.
func (s *session) runSteps(ctx context.Context, b Build) (timing.Step, error) {
	toolchains := timing.Step{Name: "toolchains", Start: time.Now()}
	ctx, cancel := context.WithCancel(ctx)
	var installs sync.WaitGroup
	installs.Go(func() {
		_, late := b.Graph.Split()
		for _, step := range late {
			// A step that needs a failed install reports the failure.
			_ = s.engine.Sync(ctx, b.Containers[step].From)
		}
		toolchains.Took = time.Since(toolchains.Start)
	})
	err := b.Graph.Walk(ctx, func(ctx context.Context, step plan.Step) error {
		return explain(s.engine.Sync(ctx, b.Containers[step]))
	})
	cancel()
	installs.Wait()
	return toolchains, err
}

// printTimings prints the report of --timings, with the timings of the module's own work.
func (s *session) printTimings(ctx context.Context, b Build, start time.Time, timings ...timing.Step) error {
	for _, step := range b.Graph {
		dir := b.Containers[step].dir(path.Join(WorkDir, plan.Timings))
		names, err := s.engine.Glob(ctx, dir, "*")
		if err != nil {
			return err
		}
		for _, name := range names {
			text, err := s.engine.Read(ctx, dir.file(name))
			if err != nil {
				return err
			}
			var timed timing.Step
			if err := json.Unmarshal([]byte(text), &timed); err != nil {
				return err
			}
			timings = append(timings, timed)
		}
	}
	fmt.Fprint(os.Stderr, timing.Report(start, timings))
	return nil
}
