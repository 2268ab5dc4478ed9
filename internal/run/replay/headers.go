package replay

import (
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/platform"
	"dagger/kiln/internal/target/toolchain"
)

// HeaderCompilers chooses the smallest toolchain that lays out types as on an output's platform. The halves of a
// universal tree agree in that. It reports whether the host has such a toolchain.
func HeaderCompilers(m manifest.Manifest, host spec.Host) (toolchain.Spec, bool) {
	recorded, err := spec.Recorded(m.Request)
	if err != nil || recorded.Platform() == nil {
		return toolchain.Spec{}, false
	}
	var b spec.Build
	b.PlatformName, b.Libc, b.Backends = recorded.PlatformName, recorded.Libc, []string{spec.CPUOnly}
	if recorded.Platform().Halves != nil {
		b.PlatformName = platform.DarwinArm64.Name
	}
	for _, b.Toolchain = range []string{spec.Locked, spec.System} {
		if r, problems := registry.Resolve(registry.Consumer, b, host, nil); len(problems) == 0 {
			return r.Tools, true
		}
	}
	return toolchain.Spec{}, false
}
