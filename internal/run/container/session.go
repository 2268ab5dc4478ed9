package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

// session is the run.FrontEnd of one call of a function.
type session struct {
	Planner
	engine Engine
	// arguments has the names of the function's directories and files. The value is true for a file.
	arguments map[string]bool
	// output is what the function returns: the one build's tree, or a directory of targets.
	output Source
	// built has the output of each of a project's targets.
	built map[string]Source
	// err has the engine's errors that had no way to a caller.
	err error
}

const noLocalRepository = "a container cannot reach a repository on your disk: " +
	"give its URL, or pass the directory as the source"

// Check implements run.FrontEnd.
func (s *session) Check(_ context.Context, job run.Job) spec.Problems {
	var problems spec.Problems
	problems.Add("the engine", s.err)
	switch {
	case job.Original != nil && job.Original.Toolchain.Name == spec.System:
		problems.Addf("manifest", "the original was built with a system toolchain: "+
			"use `kiln reproduce` on a machine with the same compilers")
	case job.Build.UsesSystemToolchain():
		problems.Addf("toolchain", "a container has no system compilers: drop the key, or use the command line")
	}
	for _, input := range job.Command.Inputs(&job.Build.Build) {
		if !filepath.IsLocal(input.Path) {
			problems.Addf(input.Path, "this is outside the directory of --project: "+
				"pass a directory that has it, and name the project file with --file")
		}
	}
	for _, checkout := range job.Build.Checkouts {
		if source.IsLocal(checkout.Repo) {
			problems.Addf(checkout.Title, noLocalRepository)
		}
	}
	if job.Run.Ccache.HasLogin() {
		problems.Addf("--ccache-remote", "Dagger prints its arguments, so take the credentials out of the URL, "+
			"change them, and pass them as --ccache-credentials env://NAME")
		return problems
	}
	_, err := job.Run.Ccache.Env()
	problems.AddLines(err)
	return problems
}

// Build implements run.FrontEnd. Only Dagger knows whether the steps were cached.
func (s *session) Build(ctx context.Context, job run.Job) (bool, error) {
	tree, err := s.build(ctx, job)
	if job.Target == "" {
		s.output = tree
	} else if err == nil {
		s.output.Entries = append(s.output.Entries, Mount{job.Target, tree})
		s.built[job.Target] = tree
	}
	return false, err
}

// Release implements run.FrontEnd. Each call adds to the directory of the one before.
func (s *session) Release(ctx context.Context, dir string, calls []spec.Run) error {
	c := s.toolchain()
	for _, call := range calls {
		var mounts []Mount
		for _, tree := range call.Trees {
			given := s.given(ctx, spec.Input{Name: spec.TreeInput, Path: tree})
			mounts = append(mounts, Mount{path.Join(inputDir, tree), given})
		}
		c = command(&Container{From: c}, run.PackageCommand, spec.Call{Run: call})
		c.Mounts = mounts
	}
	s.output.Entries = append(s.output.Entries, Mount{dir, c.dir(outputDir)})
	return explain(s.engine.Sync(ctx, c))
}

// RunEarly implements run.FrontEnd. An early step needs no ROCm, so it runs on the ordinary base.
func (s *session) RunEarly(ctx context.Context, job run.Job, step plan.Step) error {
	b, err := s.containers(plan.Graph{step}, job, s.inputsOf(ctx, job))
	if err := errors.Join(s.err, err); err != nil {
		return err
	}
	return explain(s.engine.Sync(ctx, b.Containers[step]))
}

// ReadOriginal implements run.FrontEnd. The audit compares an output's files with its manifest.
func (s *session) ReadOriginal(ctx context.Context, options spec.Run) (manifest.Manifest, []string, error) {
	if (options.Tree == "") == (options.Reproduce.Manifest == "") {
		return manifest.Manifest{}, nil, errors.New("give either the output with --tree, or only its --manifest")
	}
	if options.Tree == "" {
		m, err := run.ReadManifest(ctx, s, string(options.Reproduce.Manifest))
		return m, nil, err
	}
	m, err := run.ReadManifest(ctx, s, path.Join(string(options.Tree), manifest.Path))
	if err == nil {
		_, err = s.tool(ctx, run.VerifyCommand, spec.Call{Run: spec.Run{Tree: options.Tree}})
	}
	return m, nil, err
}

// Rebuild implements run.FrontEnd.
func (s *session) Rebuild(ctx context.Context, job run.Job) (manifest.Manifest, error) {
	tree, err := s.build(ctx, job)
	if err != nil {
		return manifest.Manifest{}, err
	}
	in, err := s.open(ctx, tree.file(manifest.Path), manifest.Path, manifest.MaxSize)
	if err != nil {
		return manifest.Manifest{}, err
	}
	return manifest.Decode(in)
}

// KeepsPartialResults implements run.FrontEnd. A function that fails returns nothing.
func (*session) KeepsPartialResults() bool { return false }

// CompleteLock implements run.FrontEnd.
func (s *session) CompleteLock(ctx context.Context, p *project.Project) (updated project.Updated, err error) {
	text, err := s.engine.Stdout(ctx, s.Planner.CompleteLock(p.Path))
	if err != nil {
		return updated, explain(err)
	}
	if err := json.Unmarshal([]byte(text), &updated); err != nil {
		return updated, err
	}
	encoded, err := updated.Encode()
	name := path.Base(project.LockPath(p.Path))
	plan.PrintNotices("a function cannot write to the project, so the new " + name + " is in the output: " +
		"move it beside the project file to stay on these commits")
	s.output.Entries = append(s.output.Entries, textFile(name, string(encoded)))
	return updated, err
}

// updateLock returns the new lock, whose Name is its path in the project.
func (s *session) updateLock(ctx context.Context, p *project.Project, call spec.Call) (Source, error) {
	for _, need := range p.Needs() {
		if source.IsLocal(need.Checkout.Repo) {
			return Source{}, fmt.Errorf("%s: %s", need.Repo, noLocalRepository)
		}
	}
	c := s.Update(call)
	return c.dir(c.Workdir).file(project.LockPath(p.Path)), explain(s.engine.Sync(ctx, c))
}

// Confirm implements run.FrontEnd. A function cannot ask, and Dagger hides all but its error by default.
func (*session) Confirm(_ context.Context, disclosure string, refusal error) error {
	return fmt.Errorf("%s%w", disclosure, refusal)
}

// ReproduceWith implements run.FrontEnd. A function does not know the user's paths.
func (*session) ReproduceWith(tag string, call spec.Call) string {
	words := []string{"dagger", "-m", "github.com/" + version.Repository + "@" + tag, "call", replay.Command.Name}
	for _, option := range replay.Command.Options {
		if !option.IsIn(&call) {
			continue
		}
		words = append(words, "--"+option.DaggerName())
		switch option.In(&call).(type) {
		case *spec.Directory, *spec.Paths:
			words = append(words, "DIR")
		case *spec.File:
			words = append(words, "FILE")
		default:
			values, _ := option.Items(&call)
			words = append(words, values...)
		}
	}
	return shellquote.Join(words...)
}
