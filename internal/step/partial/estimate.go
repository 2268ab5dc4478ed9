package partial

import (
	"context"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Estimate writes what a build would compile, so that CI can decide whether to shard the build.
type Estimate struct {
	Builds Builds `json:"builds"`
	// Sources names engines.
	Sources []string `json:"sources"`
}

// estimate is the content of spec.EstimateFile.
type estimate struct {
	// Commits is the value for --commits.
	Commits string `json:"commits"`
	Files   int    `json:"files"`
	Misses  int    `json:"misses"`
	// Seconds is the expected time to compile the misses on this machine.
	Seconds int `json:"seconds"`
}

// Name implements plan.Step.
func (e *Estimate) Name() string { return "estimate" }

// Needs implements plan.Step.
func (e *Estimate) Needs() plan.Needs {
	var origins []string
	for _, engine := range e.Sources {
		origins = append(origins, plan.Origin(engine))
	}
	return e.Builds.needs(origins...)
}

// Commands implements plan.Step.
func (e *Estimate) Commands(ctx context.Context, dry *plan.DryRun) (plan.Script, error) {
	commands, err := e.Builds.get().ConfigureCommands(ctx, dry)
	return plan.Script{Comment: "configure, and ask ccache which objects it has", Commands: commands}, err
}

// Run implements plan.Step.
func (e *Estimate) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	commits, err := e.commits(env)
	if err != nil {
		return err
	}
	return e.Builds.get().Configured(ctx, env, func(all []*workspace.Project) error {
		if err := generate(ctx, all); err != nil {
			return err
		}
		log.Phase("asking ccache", "")
		result := estimate{Commits: commits}
		var took time.Duration
		for _, p := range all {
			schedule := p.Probe(ctx, p.Build, p.Compiles)
			result.Files += len(schedule.Jobs)
			result.Misses += schedule.Misses()
			took += schedule.Duration()
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		result.Seconds = int(took.Round(time.Second).Seconds())
		if err := files.WriteJSON(env.Path(plan.Tree, spec.EstimateFile), result); err != nil {
			return err
		}
		note := "estimate " + workspace.DescribeWork(result.Misses, result.Files, took) + "\n"
		if commits != "" {
			note += "commits  " + commits + "\n"
		}
		return env.WriteNote(e.Name(), note)
	})
}

func generate(ctx context.Context, all []*workspace.Project) error {
	all = slices.DeleteFunc(slices.Clone(all), func(p *workspace.Project) bool { return len(p.Generators) == 0 })
	return workspace.Each(ctx, all, " generate", func(ctx context.Context, i int, log *proc.Log) error {
		return all[i].Build.Compile(ctx, all[i].Generators, all[i].Jobs, log)
	})
}

func (e *Estimate) commits(env plan.Env) (string, error) {
	var items []string
	for _, engine := range e.Sources {
		origin, err := checkout.ReadOrigin(env, engine)
		if err != nil {
			return "", err
		}
		// A ref that is a hash cannot move. It may be the hash of a tag, which would contradict the tagged commit.
		if origin.Repo != "" && !source.IsCommit(origin.Ref) {
			items = append(items, engine+"="+origin.Commit)
		}
	}
	return strings.Join(items, ","), nil
}
