package container

import (
	"context"
	"fmt"
	"regexp"
)

const noEmulator = "the engine cannot run the base image's programs, which must be for x86-64: check --base, " +
	"and on an arm64 machine use Dagger's own engine image, which has QEMU, or an x86-64 engine"

// baseForToolchains returns the x86-64 variant of the user's base. Dagger resolves --base for the engine's own
// platform, and the toolchains cannot run in an arm64 image.
func baseForToolchains(ctx context.Context, engine Engine, base *Container) (*Container, error) {
	given, err := engine.Platform(ctx, base)
	if err != nil || runsToolchains(given) {
		return base, err
	}
	// The address has the digest of the image's index.
	address, err := engine.Address(ctx, base)
	if err != nil {
		return nil, fmt.Errorf("--base: the container is for %s, and kiln's toolchains need %s: "+
			"create the container with platform %[2]s, or pass the address of an image", given, Platform)
	}
	base = &Container{Image: address}
	pulled, err := engine.Platform(ctx, base)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoVariant(address, given), err)
	}
	// Dagger accepts an image with a single platform whichever platform was asked for.
	if !runsToolchains(pulled) {
		return nil, errNoVariant(address, given)
	}
	return base, nil
}

func errNoVariant(address, given string) error {
	return fmt.Errorf("--base: %s is for %s, and kiln's toolchains need %s: "+
		"pass an image that has a %[3]s variant, which Dagger emulates", address, given, Platform)
}

// runsToolchains is true for every level of x86-64, such as linux/amd64/v3.
var runsToolchains = regexp.MustCompile(`^linux/(amd64|x86[-_]64)(/|$)`).MatchString

// emulationVariables keep micromamba from hanging under QEMU, where a process with threads can deadlock as it forks.
// With one extraction thread it does not fork to extract. G_SLICE is for QEMU itself, and alone is not always enough.
func emulationVariables(engine string) []Variable {
	if runsToolchains(engine) {
		return nil
	}
	return []Variable{{"MAMBA_EXTRACT_THREADS", "1"}, {"G_SLICE", "always-malloc"}}
}

// emulationNotice explains a slow build on an engine that is not x86-64.
func emulationNotice(engine string) string {
	if runsToolchains(engine) {
		return ""
	}
	return fmt.Sprintf("this %s engine emulates kiln's %s toolchains, which is slow: "+
		"for large builds, set _EXPERIMENTAL_DAGGER_RUNNER_HOST to an x86-64 engine", engine, Platform)
}
