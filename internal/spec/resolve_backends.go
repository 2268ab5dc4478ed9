package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// CPUOnly is the value of --backends that adds no backend, and so disables the default backends.
const CPUOnly = "cpu"

const needsSDK = "is in Apple's SDK, which kiln may not ship: pass your own with --macos-sdk"

func (r *Resolver) resolveBackends() {
	names := r.wantedBackends()
	r.Backends = nil
	for _, candidate := range backend.All {
		if slices.ContainsFunc(names, func(name string) bool { return backend.Find(name) == candidate }) {
			r.enable(candidate)
		}
	}
	choices := slices.DeleteFunc(backend.Names(), func(name string) bool { return !r.canEnable(backend.Find(name)) })
	for _, name := range names {
		if backend.Find(name) == nil {
			r.Problems.CheckOneOf("--backends", name, append([]string{CPUOnly}, choices...))
		}
	}
	switch {
	case !r.Has(backend.ROCm):
	case r.Has(backend.CUDA) && !r.Plugins():
		r.Problems.Addf("--backends", "ggml builds cuda and rocm from the same code, "+
			"so only as plugins can they share a tree: add --cpu all, or drop one")
	case (r.Has(backend.CUDA) || r.Has(backend.SYCL)) && !r.UsesSystemToolchain():
		r.Problems.Addf("--backends", "rocm needs the system's C++ compiler, and cuda and sycl bring their own: "+
			"add --toolchain system, or drop one")
	}
	r.resolveBLAS()
}

// wantedBackends joins --backends, its shorthands and its default.
func (r *Resolver) wantedBackends() []string {
	names := slices.Clone(r.Backends)
	if r.CUDA {
		names = append(names, backend.CUDA.Name)
	}
	if r.ROCm {
		names = append(names, backend.ROCm.Name)
	}
	switch {
	case len(names) > 0 || !r.AppleSDK:
		return names
	case binary.Older(r.MacOSVersion, backend.AccelerateMinimum):
		return []string{backend.Metal.Name}
	}
	return []string{backend.Metal.Name, backend.BLAS.Name}
}

func (r *Resolver) enable(wanted *backend.Backend) {
	hasBackend := func(p *platform.Platform) bool { return slices.Contains(p.Backends, wanted) }
	_, isLocked := r.pair.Backends[wanted]
	switch {
	case r.Platform().Refused[wanted] != "":
		r.Problems.Addf("--backends", "kiln cannot build %s for %s, because %s: drop it",
			wanted.Title, r.Platform().OS.Name, r.Platform().Refused[wanted])
	case !hasBackend(r.Platform()) && r.Libc != "":
		r.Problems.Addf("--backends", "there is no %s for %s: drop it, or drop --libc", wanted.Name, r.Libc)
	case !hasBackend(r.Platform()):
		other := platform.All[slices.IndexFunc(platform.All, hasBackend)]
		r.Problems.Addf("--backends", "there is no %s for %s: drop it, or use --platform %s",
			wanted.Name, r.PlatformName, other.Name)
	case !isLocked && !r.UsesSystemToolchain():
		r.Problems.Addf("--backends", "%s has no lock for %s: drop it%s",
			wanted.Name, r.PlatformName, r.OrSystemToolchain())
	case wanted.NeedsSDK && !r.AppleSDK:
		r.Problems.Addf("--backends", "%s %s%s", wanted.Title, needsSDK, r.OrSystemToolchain())
	case slices.Contains(cmake.DefinedNames(r.CMakeArgs.List()), wanted.Option) && wanted.AcceptsOption &&
		!r.TurnsOn(wanted.Option):
		r.Problems.Addf("--backends", "--cmake-args turns %s off: drop one of the two", wanted.Option)
	default:
		r.Backends = append(r.Backends, wanted.Name)
		return
	}
	r.refused = append(r.refused, wanted)
}

// AddBackend enables a backend that needs no lock of its own, after the target has been resolved.
func (r *Resolver) AddBackend(wanted *backend.Backend) {
	if !r.Has(wanted) {
		r.enable(wanted)
		slices.Sort(r.Backends)
	}
}

var vendorName = regexp.MustCompile(`^\w+$`)

func (r *Resolver) resolveBLAS() {
	if !r.Has(backend.BLAS) {
		r.checkUnused(backend.BLAS, "--backends blas", "--blas-vendor", r.BLASVendor != "")
		return
	}
	r.BLASVendor = cmp.Or(r.BLASVendor, r.Platform().OS.DefaultBLAS)
	locked := slices.Sorted(maps.Keys(r.pair.BLAS))
	switch {
	case !vendorName.MatchString(r.BLASVendor):
		r.Problems.Addf("--blas-vendor", "%q is not a vendor's name: "+
			"give a name that CMake's FindBLAS knows, such as OpenBLAS", r.BLASVendor)
	case !r.UsesSystemToolchain() && !slices.Contains(locked, r.BLASVendor):
		r.Problems.Addf("--blas-vendor", "%q has no lock: choose from %s%s",
			r.BLASVendor, strings.Join(locked, ", "), r.OrSystemToolchain())
	case r.BLASVendor != backend.Accelerate:
	case !r.AppleSDK:
		r.Problems.Addf("--backends", "Apple's BLAS %s%s", needsSDK, r.OrSystemToolchain())
	case binary.Older(r.MacOSVersion, backend.AccelerateMinimum):
		r.Problems.Addf("--backends", "ggml needs the interface that Apple's BLAS has from macOS %s: "+
			"raise --macos-version, or drop blas", backend.AccelerateMinimum)
	}
}
