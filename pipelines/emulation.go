package pipelines

import (
	"context"
	"fmt"

	"dagger.io/dagger"
	"github.com/containerd/platforms"
)

const noEmulator = "the engine cannot run the base image's programs, which must be for x86-64: check --base, " +
	"and on an arm64 machine use Dagger's own engine image, which has QEMU, or an x86-64 engine"

// ForEngine adapts the pipeline to the engine's architecture. Call it once, after setting Base.
func (p Pipeline) ForEngine(ctx context.Context) (Pipeline, error) {
	var err error
	p.enginePlatform, err = p.Client.DefaultPlatform(ctx)
	if err != nil {
		return p, err
	}
	if p.Base != nil {
		p.Base, err = p.baseForToolchains(ctx)
	}
	return p, err
}

// baseForToolchains returns the x86-64 variant of Base. Dagger resolves --base for the engine's own platform, and the
// toolchains cannot run in an arm64 image.
func (p Pipeline) baseForToolchains(ctx context.Context) (*dagger.Container, error) {
	given, err := p.Base.Platform(ctx)
	if err != nil {
		return nil, err
	}
	if runsToolchains(given) {
		return p.Base, nil
	}
	// The address has the digest of the image's index. A container that was changed after its pull has no address.
	address, err := p.Base.ImageRef(ctx)
	if err != nil {
		return nil, fmt.Errorf("--base: the container is for %s, and kiln's toolchains need %s: "+
			"create the container with platform %[2]s, or pass the address of an image", given, platform)
	}
	base := p.pull(address)
	pulled, err := base.Platform(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoVariant(address, given), err)
	}
	// Dagger accepts an image with a single platform whichever platform was asked for.
	if !runsToolchains(pulled) {
		return nil, errNoVariant(address, given)
	}
	return base, nil
}

func errNoVariant(address string, given dagger.Platform) error {
	return fmt.Errorf("--base: %s is for %s, and kiln's toolchains need %s: "+
		"pass an image that has a %[3]s variant, which Dagger emulates", address, given, platform)
}

// runsToolchains is true for every level of x86-64, such as linux/amd64/v3.
func runsToolchains(candidate dagger.Platform) bool {
	parsed, err := platforms.Parse(string(candidate))
	return err == nil && dagger.Platform(parsed.OS+"/"+parsed.Architecture) == platform
}

type variable struct{ name, value string }

// emulationVariables keep micromamba from hanging under QEMU, where a process with threads can deadlock as it forks.
// With one extraction thread it does not fork to extract. G_SLICE is for QEMU itself, and alone is not always enough.
func emulationVariables(engine dagger.Platform) []variable {
	if runsToolchains(engine) {
		return nil
	}
	return []variable{{"MAMBA_EXTRACT_THREADS", "1"}, {"G_SLICE", "always-malloc"}}
}

// emulationNotices explains a slow build on an engine that is not x86-64.
func emulationNotices(engine dagger.Platform) []string {
	if runsToolchains(engine) {
		return nil
	}
	return []string{fmt.Sprintf("this %s engine emulates kiln's %s toolchains, which is slow: "+
		"for large builds, set _EXPERIMENTAL_DAGGER_RUNNER_HOST to an x86-64 engine", engine, platform)}
}
