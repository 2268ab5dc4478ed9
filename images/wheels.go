package images

import "slices"

// WheelGCC compiles wheels for Linux. SGLang requires GCC 13.
var WheelGCC = Toolchain{
	Name:     "wheel-gcc",
	NewerGCC: true,
	Specs:    slices.Concat(BuildTools.Specs, []string{"gcc_linux-64=13", "gxx_linux-64=13", "sysroot_linux-64=2.28"}),
}

// The tools that repair wheels, on Linux and on macOS.
var (
	WheelTools = Toolchain{
		Name: "wheel-tools", Specs: []string{"python=3.13", "auditwheel", "patchelf=0.17", "delocate"},
	}
	MacOSWheelTools = Toolchain{
		Name: "macos-wheel-tools", Platform: MacOSPlatform, Specs: []string{"python=3.13", "delocate"},
	}
)

// MacOSOpenMP is an OpenMP runtime that runs on macOS 11. Homebrew's runtime needs the builder's macOS version.
var MacOSOpenMP = Toolchain{Name: "macos-openmp", Platform: MacOSPlatform, Specs: []string{"llvm-openmp"}}

// MacOSHeaders provides the headers and symbols of the macOS C library, for clang to use without an SDK.
var MacOSHeaders = Toolchain{
	Name: "macos-headers", Role: MacOSCLibrary, Specs: []string{"zig_impl_linux-64=0.15.2"}, Bare: true,
}

// NUMA provides libnuma, which SGLang's kernels link.
var NUMA = Toolchain{Name: "numa", Specs: []string{"libnuma"}, Bare: true}

// SGLangRuntime has the libraries that SGLang loads on a CPU. These versions work with GCC 12's libstdc++.
var SGLangRuntime = Toolchain{
	Name:  "sglang-runtime",
	Specs: []string{"gperftools=2.10", "tbb=2021.9", "llvm-openmp=20", "libnuma", "numactl"},
	Bare:  true,
}

// The CUDA toolchains for SGLang. They add the CUDA libraries that torch's headers and CMake package require, and git,
// with which the kernel's build downloads its dependencies.
var (
	SGLangCUDA12 = forTorch(CUDA12)
	SGLangCUDA13 = forTorch(CUDA13)
)

func forTorch(cuda Toolchain) Toolchain {
	return Toolchain{Name: "sglang-" + cuda.Name, Specs: slices.Concat(cuda.Specs, []string{
		"cuda-nvrtc-dev", "cuda-nvtx-dev", "cuda-profiler-api", "libcufft-dev",
		"libcurand-dev", "libcusolver-dev", "libcusparse-dev", "git",
	})}
}

// WheelBLAS is the OpenBLAS for PyTorch on Linux. It is the OpenMP build, because the pthreads build in the OpenBLAS
// lock can hang when PyTorch calls it from a parallel region. The wheel bundles GCC's OpenMP runtime, so this lock has
// no OpenMP runtime.
var WheelBLAS = Toolchain{
	Name: "wheel-openblas", Bare: true,
	Specs: []string{"openblas=*=openmp*", "libopenblas=*=openmp*", "libgfortran5", "libgcc"},
}

// Manylinux has the libstdc++ and libgcc_s of GCC 7, the newest that manylinux_2_28 allows. Wheels link against these
// libraries but do not bundle them.
var Manylinux = Toolchain{Name: "manylinux", Specs: []string{"libstdcxx-ng=7.5.0", "libgcc-ng=7.5.0"}, Bare: true}
