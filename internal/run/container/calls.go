package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/assemble"
	"dagger/kiln/internal/sys/version"
	"dagger/kiln/internal/target/toolchain"
)

// This file has the method behind each of Functions.

func (s *session) buildEngine(ctx context.Context, f spec.Command, call spec.Call) (Result, error) {
	command, err := registry.Build(f.Name)
	if err != nil {
		return Result{}, err
	}
	job, problems := run.Resolve(command, call, s.Host(ctx))
	err = run.Build(ctx, s, job, problems)
	return Result{Directory: s.output}, err
}

func (s *session) buildProject(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	err := run.BuildProject(ctx, s, call)
	return Result{Directory: s.output}, err
}

func (s *session) initProject(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	var dir Source
	err := run.Init(ctx, s, call.Run, func(contents map[string][]byte) error {
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			dir.Entries = append(dir.Entries, textFile(name, string(contents[name])))
		}
		return nil
	})
	return Result{Directory: dir}, err
}

// update returns a directory that has only the new lock, at the lock's path in the project.
func (s *session) update(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	p, err := run.ReadValidProject(ctx, s, call.Run)
	if err != nil {
		return Result{}, err
	}
	lock, err := s.updateLock(ctx, p, call)
	return Result{Directory: holding(lock.Name, lock)}, err
}

func (s *session) targets(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	text, err := run.Targets(ctx, s, call.Run)
	return Result{Text: text}, err
}

func (s *session) matrix(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	text, err := run.Matrix(ctx, s, call.Run)
	return Result{Text: text}, err
}

func (s *session) reproduce(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	return Result{Text: manifest.Identical + "\n"}, run.Reproduce(ctx, s, call)
}

func (*session) version(context.Context, spec.Command, spec.Call) (Result, error) {
	return Result{Text: version.Number}, nil
}

func (s *session) tool(ctx context.Context, f spec.Command, call spec.Call) (Result, error) {
	return s.finish(ctx, s.Tool(f, call))
}

func (s *session) cacheTool(ctx context.Context, f spec.Command, call spec.Call) (Result, error) {
	return s.finish(ctx, s.CacheTool(f, call))
}

// finish runs a tool. If the tool fails, the error has what the tool printed, such as the report of an audit.
func (s *session) finish(ctx context.Context, c *Container) (Result, error) {
	text, err := s.engine.Stdout(ctx, c)
	if exit, isExit := errors.AsType[*ExitError](err); isExit && exit.Stdout != "" {
		return Result{}, fmt.Errorf("%w\n%s", explain(err), exit.Stdout)
	}
	return Result{Text: text, Directory: c.dir(outputDir)}, explain(err)
}

// diff installs the compilers that read the outputs' headers.
func (s *session) diff(ctx context.Context, f spec.Command, call spec.Call) (Result, error) {
	var locks []string
	for _, dir := range []spec.Directory{call.Run.Tree, call.Run.OtherTree} {
		m, err := run.ReadManifest(ctx, s, path.Join(string(dir), manifest.Path))
		if err != nil {
			return Result{}, err
		}
		tools, _ := replay.HeaderCompilers(m, spec.Unchecked(Platform))
		for _, lock := range tools.Locks() {
			if m.Request.Wheels == nil && !slices.Contains(locks, lock) {
				locks = append(locks, lock)
			}
		}
	}
	return s.finish(ctx, s.Tool(f, call, locks...))
}

// verify installs the toolchain that can link a program to the output, if the call asks for that and there is one.
func (s *session) verify(ctx context.Context, f spec.Command, call spec.Call) (Result, error) {
	m, err := run.ReadManifest(ctx, s, path.Join(string(call.Run.Tree), manifest.Path))
	if err != nil {
		return Result{}, err
	}
	if !call.Run.Verify.Run {
		return s.tool(ctx, f, call)
	}
	consumer, err := replay.ResolveConsumer(m, spec.Locked, spec.Unchecked(Platform))
	if err != nil {
		return Result{}, err
	}
	if consumer.WhyNot != "" {
		return s.tool(ctx, f, call)
	}
	planner, err := s.plannerFor(ctx, consumer.Build)
	if err != nil {
		return Result{}, err
	}
	return s.finish(ctx, planner.Tool(f, call, assemble.ConsumerLocks(consumer.Build.Tools)...))
}

// ShellRequest is the argument of plan.EnvCommand.
type ShellRequest struct {
	Tools  toolchain.Spec `json:"tools"`
	Target spec.Target    `json:"target"`
	Tree   string         `json:"tree,omitempty"`
}

// shell returns a container with a toolchain installed and its compilers selected.
func (s *session) shell(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	flags, err := run.ToolchainFlags(ctx, s, call)
	if err != nil {
		return Result{}, err
	}
	job, problems := run.Resolve(registry.Toolchain, spec.Call{Build: flags, Run: call.Run}, s.Host(ctx))
	if err := append(problems, s.Check(ctx, job)...).Err(); err != nil {
		return Result{}, err
	}
	planner, err := s.plannerFor(ctx, job.Build)
	if err != nil {
		return Result{}, err
	}
	request := ShellRequest{Tools: job.Build.Tools, Target: job.Build.Target}
	var mounts []Mount
	if name := call.Run.Project.Target; name != "" {
		call.Run.Project.Targets = []string{name}
		if err := run.BuildProject(ctx, s, spec.Call{Run: call.Run}); err != nil {
			return Result{}, err
		}
		request.Tree = "/opt/tree"
		mounts = []Mount{{request.Tree, s.built[name]}}
	}
	tools, err := json.Marshal(request)
	if err != nil {
		return Result{}, err
	}
	installed := planner.toolchain(job.Build.Tools.Locks()...)
	printEnv := &Container{From: installed, Args: []string{Program, plan.EnvCommand, string(tools)}}
	variables, err := s.engine.Stdout(ctx, printEnv)
	// That command has written the build systems' files.
	c := &Container{From: printEnv, Entrypoint: []string{}, Mounts: mounts}
	for variable := range strings.Lines(variables) {
		if name, value, isSet := strings.Cut(strings.TrimSuffix(variable, "\n"), "="); isSet {
			c.Env = append(c.Env, Variable{name, value})
		}
	}
	if sdk := job.Build.MacOSSDK; sdk != "" {
		// The SDK is mounted, so that it is in no image that is published from this container.
		const dir = "/opt/MacOSX.sdk"
		given := Mount{"/opt/given.sdk", Source{Input: string(sdk)}}
		mirror := &Container{
			From: installed, Mounts: []Mount{given}, Args: []string{Program, plan.SDKCommand, given.Path, dir},
		}
		c.Mounts = append(c.Mounts, given, Mount{dir, mirror.dir(dir)})
		c.Env = append(c.Env, Variable{"SDKROOT", dir})
	}
	return Result{Container: c}, explain(err)
}
