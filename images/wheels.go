package images

import "slices"

// WheelGCC compiles wheels for Linux. SGLang asks for GCC 13.
var WheelGCC = Toolchain{
	Name:  "wheel-gcc",
	Specs: slices.Concat(BuildTools.Specs, []string{"gcc_linux-64=13", "gxx_linux-64=13", "sysroot_linux-64=2.28"}),
}

// These repair wheels, on Linux and on a Mac.
var (
	WheelTools      = Toolchain{Name: "wheel-tools", Specs: []string{"python=3.13", "auditwheel", "patchelf=0.17", "delocate"}}
	MacOSWheelTools = Toolchain{Name: "macos-wheel-tools", Platform: MacOSPlatform, Specs: []string{"python=3.13", "delocate"}}
)

// MacOSOpenMP is built for macOS 11, where Homebrew's is built for the builder's own version.
var MacOSOpenMP = Toolchain{Name: "macos-openmp", Platform: MacOSPlatform, Specs: []string{"llvm-openmp"}}

// MacOSHeaders has the headers and the symbols of macOS's C library, for clang to use where there is no SDK.
var MacOSHeaders = Toolchain{Name: "macos-headers", Specs: []string{"zig_impl_linux-64=0.15.2"}, Bare: true}

// NUMA is what SGLang's kernels link.
var NUMA = Toolchain{Name: "numa", Specs: []string{"libnuma"}, Bare: true}

// SGLangRuntime is what SGLang loads on a CPU. These versions need no later libstdc++ than GCC 12's.
var SGLangRuntime = Toolchain{
	Name: "sglang-runtime", Specs: []string{"gperftools=2.10", "tbb=2021.9", "llvm-openmp=20", "libnuma", "numactl"}, Bare: true,
}

// These add what torch's headers and CMake package ask of a toolkit, and git for the kernel's downloads.
var (
	SGLangCUDA12 = forTorch(CUDA12)
	SGLangCUDA13 = forTorch(CUDA13)
)

func forTorch(cuda Toolchain) Toolchain {
	return Toolchain{Name: "sglang-" + cuda.Name, Specs: slices.Concat(cuda.Specs, []string{
		"cuda-nvrtc-dev", "cuda-nvtx-dev", "cuda-profiler-api", "libcufft-dev", "libcurand-dev", "libcusolver-dev", "libcusparse-dev", "git",
	})}
}

// WheelBLAS is the OpenBLAS of PyTorch for Linux. It threads with OpenMP: the pthreads build of the OpenBLAS lock can
// hang when it is called from one of PyTorch's parallel regions. The wheel has GCC's OpenMP, so the lock has none.
var WheelBLAS = Toolchain{
	Name: "wheel-openblas", Bare: true,
	Specs: []string{"openblas=*=openmp*", "libopenblas=*=openmp*", "libgfortran5", "libgcc"},
}

// Manylinux has the libstdc++ and libgcc_s of GCC 7, the newest that manylinux_2_28 allows. Wheels only link to them.
var Manylinux = Toolchain{Name: "manylinux", Specs: []string{"libstdcxx-ng=7.5.0", "libgcc-ng=7.5.0"}, Bare: true}
