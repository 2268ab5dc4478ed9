package pipelines

import (
	"context"
	"encoding/json"
	"strings"

	"dagger.io/dagger"

	"dagger/kiln/images"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// Toolchain returns a container with a toolchain installed and its compilers selected. macOSSDK is optional.
func (p Pipeline) Toolchain(ctx context.Context, options request.Options, macOSSDK *dagger.Directory) (*dagger.Container, error) {
	options.Command = "toolchain"
	r, err := p.validate(ctx, options, map[string]Source{stage.MacOSSDK: {Dir: macOSSDK}}, request.Validate)
	if err != nil {
		return nil, err
	}
	if p, err = p.withBaseFor(ctx, r); err != nil {
		return nil, err
	}
	spec, err := json.Marshal(r.Toolchain)
	if err != nil {
		return nil, err
	}
	container := p.toolchain(r.Toolchain.Locks())
	variables, err := container.WithExec([]string{program, stage.EnvCommand, string(spec)}).Stdout(ctx)
	if err != nil {
		return nil, explain(err)
	}
	for variable := range strings.Lines(variables) {
		name, value, _ := strings.Cut(strings.TrimSuffix(variable, "\n"), "=")
		container = container.WithEnvVariable(name, value)
	}
	if macOSSDK != nil {
		// Mounted, so that it is in no image that is published from this container.
		const dir = "/opt/MacOSX.sdk"
		container = container.WithMountedDirectory(dir, macOSSDK).WithEnvVariable("SDKROOT", dir)
	}
	return container, nil
}

// toolchain has kiln and those locks. Each lock is a layer, so requests share the compilers' one.
func (p Pipeline) toolchain(locks []string) *dagger.Container {
	container := p.builder()
	if p.rocm != nil {
		container = p.asBuilder(p.rocm)
	}
	container = container.With(p.withKiln)
	for _, lock := range locks {
		container = container.With(p.install(program, stage.InstallCommand, lock))
	}
	return container
}

// withBaseFor settles where a ROCm build runs: in AMD's image, or in the user's base. Those seldom have micromamba,
// which then comes from the default base, where kiln is also compiled and sources are fetched.
func (p Pipeline) withBaseFor(ctx context.Context, r *request.Request) (Pipeline, error) {
	if !r.Toolchain.ROCm {
		return p, nil
	}
	rocm := p.Base
	switch {
	case rocm != nil:
		code, err := p.builder().WithExec([]string{"sh", "-c", "command -v micromamba"}, dagger.ContainerWithExecOpts{Expect: dagger.ReturnTypeAny}).ExitCode(ctx)
		if err != nil || code == 0 {
			return p, err
		}
	case r.Command == request.ROCSHMEM:
		rocm = p.pull(images.ROCmWithSDMA)
	default:
		rocm = p.pull(images.ROCm)
	}
	p.Base = nil
	p.rocm = rocm.WithFile("/usr/local/bin/micromamba", p.base().File("/bin/micromamba"))
	return p, nil
}
