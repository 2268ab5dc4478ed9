package toolchain

import (
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// Pair names the locks with which one builder compiles for one platform.
type Pair struct {
	Builder, Platform *platform.Platform
	// Compilers names the lock with the compilers, CMake, Ninja and ccache.
	Compilers string
	// Backends has each backend that the pair can build, with the name of its add-on if it needs one.
	Backends map[*backend.Backend]string
	// BLAS has each BLAS vendor that the pair can link, with the name of its add-on if it needs one.
	BLAS map[string]string
	// Libraries names the add-ons with libraries for the platform that Compilers lacks.
	Libraries []string
	// WithoutSDK names the add-ons that replace the vendor's SDK when the user gives none.
	WithoutSDK []string
	// Wheels names the lock with the compilers for wheels, and then its add-ons. It is empty if the pair builds no
	// wheels.
	Wheels []string
}

// Pairs lists the locked toolchains.
var Pairs = []Pair{
	{
		Builder:   platform.LinuxAMD64,
		Platform:  platform.LinuxAMD64,
		Compilers: images.CPU.Name,
		Backends: map[*backend.Backend]string{
			backend.BLAS:   "",
			backend.CUDA:   "",
			backend.OpenCL: images.OpenCL.Name,
			backend.ROCm:   "",
			backend.RPC:    "",
			backend.SYCL:   images.SYCL.Name,
			backend.Vulkan: images.Vulkan.Name,
		},
		BLAS:   map[string]string{backend.OpenBLAS: images.OpenBLAS.Name, backend.MKL: images.MKL.Name},
		Wheels: []string{images.WheelGCC.Name, images.WheelBLAS.Name},
	},
	{
		Builder:   platform.LinuxAMD64,
		Platform:  platform.LinuxArm64,
		Compilers: images.Arm64.Name,
		Backends:  map[*backend.Backend]string{backend.BLAS: "", backend.RPC: ""},
		BLAS:      map[string]string{backend.OpenBLAS: images.Arm64OpenBLAS.Name},
		Libraries: []string{images.Arm64OpenSSL.Name},
	},
	{
		Builder:    platform.LinuxAMD64,
		Platform:   platform.DarwinArm64,
		Compilers:  images.Clang.Name,
		Backends:   map[*backend.Backend]string{backend.BLAS: "", backend.Metal: "", backend.RPC: ""},
		BLAS:       map[string]string{backend.Accelerate: ""},
		WithoutSDK: []string{images.MacOSLibCXX.Name, images.MacOSHeaders.Name},
		Wheels:     []string{images.Clang.Name},
	},
	withIntelMacs(platform.DarwinAMD64),
	withIntelMacs(platform.DarwinUniversal),
	{
		Builder:   platform.LinuxAMD64,
		Platform:  platform.WindowsAMD64,
		Compilers: images.Windows.Name,
		Backends:  map[*backend.Backend]string{backend.RPC: "", backend.Vulkan: images.Vulkan.Name},
	},
	{
		Builder:   platform.LinuxAMD64,
		Platform:  platform.MuslAMD64,
		Compilers: images.MuslAMD64.Name,
		Backends:  map[*backend.Backend]string{backend.RPC: ""},
	},
	{
		Builder:   platform.LinuxAMD64,
		Platform:  platform.MuslArm64,
		Compilers: images.MuslArm64.Name,
		Backends:  map[*backend.Backend]string{backend.RPC: ""},
	},
}

func withIntelMacs(target *platform.Platform) Pair {
	return Pair{
		Builder:    platform.LinuxAMD64,
		Platform:   target,
		Compilers:  images.ClangUniversal.Name,
		Backends:   map[*backend.Backend]string{backend.BLAS: "", backend.Metal: "", backend.RPC: ""},
		BLAS:       map[string]string{backend.Accelerate: ""},
		WithoutSDK: []string{images.UniversalLibCXX.Name, images.MacOSHeaders.Name},
	}
}

// Lookup returns the locked toolchain that runs on the builder and compiles for the platform.
func Lookup(builder string, target *platform.Platform) (Pair, error) {
	var builders []string
	for _, pair := range Pairs {
		if pair.Platform != target {
			continue
		}
		if pair.Builder.Name == builder {
			return pair, nil
		}
		builders = append(builders, pair.Builder.Name)
	}
	if len(builders) == 0 {
		return Pair{}, fmt.Errorf("there is no locked toolchain for %s: "+
			"build on such a machine with --toolchain system", target.Name)
	}
	remedy := "`dagger call`"
	if target.Name == builder && target.CanBuild() {
		remedy = "--toolchain system, or " + remedy
	}
	return Pair{}, fmt.Errorf("the locked toolchains run on %s, and this is %s: use %s",
		strings.Join(builders, " or "), builder, remedy)
}

// WheelPlatforms names the platforms that kiln builds wheels for.
func WheelPlatforms() []string {
	var names []string
	for _, pair := range Pairs {
		if len(pair.Wheels) > 0 && !slices.Contains(names, pair.Platform.Name) {
			names = append(names, pair.Platform.Name)
		}
	}
	return names
}

// IsCross reports whether the builder cannot run what the pair compiles.
func (p Pair) IsCross() bool { return p.Builder != p.Platform }

// Addons names the locks that a build needs beside the compilers.
func (p Pair) Addons(backends []*backend.Backend, blasVendor string, hasSDK bool) []string {
	addons := []string{p.BLAS[blasVendor]}
	for _, enabled := range backends {
		addons = append(addons, p.Backends[enabled])
	}
	addons = append(addons, p.Libraries...)
	if !hasSDK {
		addons = append(addons, p.WithoutSDK...)
	}
	if p.IsCross() {
		addons = append(addons, images.BuilderGCC.Name)
	}
	return slices.DeleteFunc(addons, func(name string) bool { return name == "" })
}
