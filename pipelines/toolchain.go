package pipelines

import (
	"context"
	"encoding/json"
	"strings"

	"dagger.io/dagger"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
)

// Toolchain returns a container with a toolchain installed and its compilers selected.
func (p Pipeline) Toolchain(ctx context.Context, arguments Arguments) (*dagger.Container, error) {
	r, given, err := p.resolve(ctx, registry.Toolchain, arguments)
	if err != nil {
		return nil, err
	}
	p, err = p.withBaseFor(ctx, r)
	if err != nil {
		return nil, err
	}
	tools, err := json.Marshal(r.Tools)
	if err != nil {
		return nil, err
	}
	container := p.toolchain(r.Tools.Locks())
	variables, err := stdout(ctx, container.WithExec([]string{program, plan.EnvCommand, string(tools)}))
	if err != nil {
		return nil, err
	}
	for variable := range strings.Lines(variables) {
		name, value, _ := strings.Cut(strings.TrimSuffix(variable, "\n"), "=")
		container = container.WithEnvVariable(name, value)
	}
	if r.MacOSSDK != "" {
		// The SDK is mounted, so that it is in no image that is published from this container.
		const dir = "/opt/MacOSX.sdk"
		container = container.WithMountedDirectory(dir, given[string(r.MacOSSDK)]).WithEnvVariable("SDKROOT", dir)
	}
	return container, nil
}

// toolchain returns a container with kiln and the locks. Each lock is a layer, so builds share the compilers' layer.
func (p Pipeline) toolchain(locks []string) *dagger.Container {
	container := p.builder()
	if p.rocm != nil {
		container = p.asBuilder(p.rocm)
	}
	container = container.With(p.withKiln)
	for _, lock := range locks {
		container = container.With(p.install(program, plan.InstallCommand, lock))
	}
	return container
}

// withBaseFor chooses where a build for ROCm runs: in AMD's image, or in the user's base. If that image has no
// micromamba, the default base provides micromamba, compiles kiln and fetches the sources.
func (p Pipeline) withBaseFor(ctx context.Context, r spec.Resolved) (Pipeline, error) {
	if !r.Tools.ROCm {
		return p, nil
	}
	rocm := p.Base
	if rocm == nil {
		rocm = p.pull(r.ROCmImage)
	} else {
		anyCode := dagger.ContainerWithExecOpts{Expect: dagger.ReturnTypeAny}
		code, err := p.builder().WithExec([]string{"sh", "-c", "command -v micromamba"}, anyCode).ExitCode(ctx)
		if err != nil || code == 0 {
			return p, err
		}
	}
	p.Base = nil
	p.rocm = rocm.WithFile("/usr/local/bin/micromamba", p.base().File("/bin/micromamba"))
	return p, nil
}
