package replay

import (
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
)

// Consumer is the toolchain that links a program to an output.
type Consumer struct {
	// Build is a resolved build of registry.Consumer.
	Build spec.Resolved
	// WhyNot, if set, says why no toolchain can link a program, and Build is then empty.
	WhyNot string
}

// ResolveConsumer chooses the toolchain for the output that m describes. toolchain is a value of --toolchain.
func ResolveConsumer(m manifest.Manifest, toolchain string, host spec.Host) (Consumer, error) {
	output, err := registry.Artifact(m)
	if err != nil {
		return Consumer{}, err
	}
	promises := output.Promises()
	switch {
	case promises.Consumer == nil:
		return Consumer{WhyNot: "the output does not contain ggml"}, nil
	case promises.AppleSDK && toolchain != spec.System:
		return Consumer{WhyNot: "it needs Apple's SDK: use --toolchain system on a Mac"}, nil
	}
	command, err := registry.Build(m.Request.Command)
	if err != nil {
		return Consumer{}, err
	}
	original, err := command.FromManifest(m)
	if err != nil {
		return Consumer{}, err
	}
	b := spec.Build{Toolchain: toolchain}
	b.CPU = original.CPU
	for _, option := range registry.Consumer.Options {
		option.Copy(&b, &original)
	}
	if b.UsesSystemToolchain() {
		b.CUDAVersion = ""
	}
	r, problems := registry.Resolve(registry.Consumer, b, host, nil)
	return Consumer{Build: r}, problems.Err()
}
