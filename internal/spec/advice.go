package spec

import (
	"slices"
	"strings"

	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// This file keeps remedies from naming a flag that kiln refuses for the platform.

// OrSystemToolchain returns the end of a remedy that offers --toolchain system, or "" if no machine could use it.
func (r *Resolver) OrSystemToolchain() string {
	switch {
	case !r.Platform().CanBuild():
		return ""
	case r.PlatformName == r.Host.Platform:
		return ", or use the command line with --toolchain system"
	}
	return ", or build on such a machine with --toolchain system"
}

// CanAdvise reports whether a build for the platform can take a flag, such as "--backends cuda" or "--openssl", if need
// be with Apple's SDK or on such a machine.
func (r *Resolver) CanAdvise(flag string) bool {
	target := r.Platform()
	name, value, _ := strings.Cut(flag, " ")
	switch name {
	case "--backends":
		return backend.Find(value) == nil || r.canEnable(backend.Find(value))
	case "--blas-vendor":
		return r.canEnable(backend.BLAS)
	case "--cuda":
		return r.canEnable(backend.CUDA)
	case "--rocm", "--rocm-path":
		return r.canEnable(backend.ROCm)
	case "--gpu-archs":
		return r.canEnable(backend.CUDA) || r.canEnable(backend.ROCm)
	case "--openssl":
		return target.OS.HasOpenSSL || target.CanBuild()
	case "--sanitize":
		return target.OS.HasSanitizers || target.CanBuild()
	case "--cpu":
		return value != platform.Native || !r.pair.IsCross() || target.CanBuild()
	}
	return true
}

func (r *Resolver) canEnable(wanted *backend.Backend) bool {
	_, isLocked := r.pair.Backends[wanted]
	return slices.Contains(r.Platform().Backends, wanted) && (isLocked || r.Platform().CanBuild())
}

// Advise returns a remedy that is a verb and a flag, or else the remedy to do without.
func (r *Resolver) Advise(verb, flag string) string {
	if r.CanAdvise(flag) {
		return verb + " " + flag
	}
	return "drop it, as this platform has no such build"
}

// checkUnused is Problems.CheckUnused for the options of a backend.
func (r *Resolver) checkUnused(missing *backend.Backend, flags, flag string, given bool) {
	switch {
	case !given || slices.Contains(r.refused, missing):
	case r.canEnable(missing):
		r.Problems.CheckUnused(Feature{Name: missing.Title, Flags: flags}, flag, true)
	default:
		r.Problems.Addf(flag, "this is for %s, which this platform does not have: drop it", missing.Title)
	}
}
