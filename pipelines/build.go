package pipelines

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"dagger.io/dagger"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
	"dagger/kiln/internal/sys/timing"
)

// Build checks the arguments of a build command, runs the build's steps, and returns the output.
func (p Pipeline) Build(ctx context.Context, name string, arguments Arguments) (*dagger.Directory, error) {
	command, err := registry.Build(name)
	if err != nil {
		return nil, err
	}
	r, given, err := p.resolve(ctx, command, arguments)
	if err != nil {
		return nil, err
	}
	return p.run(ctx, command, r, given)
}

func (p Pipeline) resolve(ctx context.Context, command engine.Command, arguments Arguments) (
	spec.Resolved, inputs, error,
) {
	b, given, err := p.decode(command.Command, arguments)
	if err != nil {
		return spec.Resolved{}, nil, err
	}
	inspected := &inspector{inputs: given}
	r, problems := registry.Resolve(command, b, inspected.host(ctx), nil)
	return r, given, p.check(r, problems, inspected)
}

func (p Pipeline) run(ctx context.Context, command engine.Command, r spec.Resolved, given inputs) (
	*dagger.Directory, error,
) {
	start := time.Now()
	plan.PrintNotices(slices.Concat(r.Notices, emulationNotices(p.enginePlatform))...)
	p, err := p.withBaseFor(ctx, r)
	if err != nil {
		return nil, err
	}
	graph := step.Plan(command, r)
	containers, err := p.containers(ctx, graph, r, mountInputs(command.Inputs(&r.Build), given))
	if err != nil {
		return nil, err
	}
	toolchains, err := p.runSteps(ctx, graph, containers)
	if err != nil {
		return nil, err
	}
	err = printSummary(ctx, graph, containers, start)
	if err == nil && r.Timings {
		err = printTimings(ctx, containers, start, toolchains)
	}
	return containers[graph[len(graph)-1]].Directory(inWork(plan.Tree)), err
}

// runSteps installs the toolchains while the early steps get the sources. It returns the timing of those installs.
func (p Pipeline) runSteps(ctx context.Context, graph plan.Graph, containers map[plan.Step]*dagger.Container) (
	timing.Step, error,
) {
	toolchains := timing.Step{Name: "toolchains", Start: time.Now()}
	ctx, cancel := context.WithCancel(ctx)
	var installs sync.WaitGroup
	installs.Go(func() {
		_, late := graph.Split()
		for _, s := range late {
			// A step that needs a failed install reports the failure.
			_, _ = p.toolchain(s.Needs().Locks).Sync(ctx)
		}
		toolchains.Took = time.Since(toolchains.Start)
	})
	err := graph.Walk(ctx, func(ctx context.Context, s plan.Step) error {
		_, err := containers[s].Sync(ctx)
		return explain(err)
	})
	cancel()
	installs.Wait()
	return toolchains, err
}

// mounts has, for each directory of the work directory, the function that gives the directory to a container.
type mounts map[string]dagger.WithContainerFunc

func mountInputs(list []spec.Input, given inputs) mounts {
	m := mounts{}
	for _, input := range list {
		m[plan.Given(input.Name)] = func(c *dagger.Container) *dagger.Container {
			return c.WithMountedDirectory(inWork(plan.Given(input.Name)), given[input.Path])
		}
	}
	return m
}

// stepFile is where a container has its step.
const stepFile = "/kiln-step.json"

// containers returns each step's container with the step's exec. Dagger runs nothing until a container is asked for.
func (p Pipeline) containers(ctx context.Context, graph plan.Graph, r spec.Resolved, available mounts) (
	map[plan.Step]*dagger.Container, error,
) {
	credentials, err := p.credentials(ctx, r)
	if err != nil {
		return nil, err
	}
	containers := map[plan.Step]*dagger.Container{}
	for _, s := range graph {
		encoded, err := step.Encode(s)
		if err != nil {
			return nil, err
		}
		needs := s.Needs()
		container := p.provide(needs, r.Jobs, credentials).WithNewFile(stepFile, string(encoded))
		for _, input := range needs.Inputs {
			container = container.With(available[input])
		}
		container = container.WithExec([]string{program, plan.StepCommand, stepFile})
		for _, output := range needs.Outputs {
			archive := plan.Packed(output)
			available[output] = func(c *dagger.Container) *dagger.Container {
				// Directory.File is keyed by content, and Container.File is not.
				return c.WithMountedFile(inWork(archive), container.Directory(inWork(".")).File(archive))
			}
		}
		containers[s] = container
	}
	return containers, nil
}

// provide returns a container with everything that a step needs, except its inputs.
func (p Pipeline) provide(needs plan.Needs, jobs int, credentials *dagger.Secret) *dagger.Container {
	container := p.toolchain(needs.Locks)
	if needs.Git {
		container = p.git().With(p.withKiln)
	}
	if needs.Repositories {
		container = container.With(p.volume(cacheDir.Git(), dagger.CacheSharingModeLocked))
	}
	if needs.Compilers {
		container = container.
			With(p.withCcache).
			With(p.volume(inWork(plan.Slots), dagger.CacheSharingModeShared)).
			WithVolatileVariable(plan.JobsVariable, strconv.Itoa(jobs))
	}
	if needs.Index {
		// The toolchains' own volume would stay locked for the whole compile.
		container = container.WithMountedCache(cacheDir.Packages(), p.cacheVolume(cacheDir.PythonPackages()))
	}
	if credentials != nil && (needs.Index || needs.Repositories) {
		container = container.WithSecretVariable(source.CredentialsVariable, credentials)
	}
	// The steps after an uncached step see only its outputs, and stay cached while those outputs are the same.
	if needs.Uncached || p.Ccache.Recompile {
		container = container.With(uncached)
	}
	return container
}

func inWork(name string) string { return path.Join(cacheDir.Work(0), name) }

// credentials joins the credentials from URLs with those in the secret. It returns nil if there are none.
func (p Pipeline) credentials(ctx context.Context, r spec.Resolved) (*dagger.Secret, error) {
	if len(r.Credentials) == 0 {
		return p.GitCredentials, nil
	}
	text := strings.Join(r.Credentials, "\n")
	if p.GitCredentials != nil {
		given, err := p.GitCredentials.Plaintext(ctx)
		if err != nil {
			return nil, err
		}
		text += "\n" + given
	}
	return p.Client.SetSecret("kiln-git-credentials", text), nil
}

// explain replaces a failed exec's error, which would carry the whole log, with kiln's own error message.
func explain(err error) error {
	exec, isExec := errors.AsType[*dagger.ExecError](err)
	if !isExec {
		return err
	}
	const marker = "\nkiln: "
	stderr := "\n" + exec.Stderr
	start := strings.LastIndex(stderr, marker)
	switch {
	case start >= 0:
		return errors.New(strings.TrimSpace(stderr[start+len(marker):]))
	case strings.Contains(stderr, "exec format error"):
		return fmt.Errorf("%s\n%s", strings.TrimSpace(exec.Stderr), noEmulator)
	case exec.ExitCode == 128+int(syscall.SIGKILL):
		return errors.New("the step was killed, as when the engine runs out of memory: " +
			"give the engine more memory, or run again with a lower --jobs")
	}
	return err
}
