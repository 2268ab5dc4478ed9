package ggml

import (
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

var unsupported = []engine.Unsupported{
	engine.Downloads("GGML_CPU_KLEIDIAI", "KleidiAI", "FETCHCONTENT_SOURCE_DIR_KLEIDIAI"),
	engine.Downloads("GGML_OPENMP_FETCH", "LLVM's OpenMP runtime", ""),
	engine.Downloads("GGML_VIRTGPU", "a header of virglrenderer", ""),
	engine.Downloads("GGML_ZENDNN", "ZenDNN", "ZENDNN_ROOT"),
	withCUDA(engine.Downloads("GGML_CUDA_CCCL_VERSION", "CCCL", "FETCHCONTENT_SOURCE_DIR_CCCL")),
	withCUDA(engine.Downloads("GGML_CUDA_CUB_3DOT2", "CCCL", "FETCHCONTENT_SOURCE_DIR_CCCL")),
	{
		Option: "GGML_BACKEND_DIR",
		Reason: "is replaced with the directory of libggml: drop it, and call ggml_backend_load_all_from_path " +
			"to load plugins from another directory",
	},
	{
		Option: "CMAKE_PROJECT_INCLUDE",
		Reason: "is how kiln adds its own code to each project: use CMAKE_PROJECT_INCLUDE_BEFORE, " +
			"or CMAKE_PROJECT_<name>_INCLUDE",
	},
	{
		Option: "GGML_STATIC",
		Reason: "cannot link programs statically with glibc", Instead: "--libc musl",
		// Without programs, it chooses the static libraries of CUDA and of a BLAS.
		Unless: func(r *spec.Resolver) bool { return len(r.Programs) == 0 || r.Platform().OS.ABI != platform.ABIGlibc },
	},
	outsideLayout("CMAKE_INSTALL_BINDIR", "bin"),
	outsideLayout("CMAKE_INSTALL_INCLUDEDIR", "include"),
	outsideLayout("CMAKE_INSTALL_LIBDIR", "lib"),
}

// withCUDA is for an option that only the CUDA backend reads.
func withCUDA(u engine.Unsupported) engine.Unsupported {
	hasLocalCopy := u.Unless
	u.Unless = func(r *spec.Resolver) bool { return !r.Has(backend.CUDA) || hasLocalCopy(r) }
	return u
}

func outsideLayout(option, dir string) engine.Unsupported {
	return engine.Unsupported{
		Option: option,
		Reason: "has no effect, because every tree has the directory " + dir + ": drop it",
		Unless: func(r *spec.Resolver) bool { return r.CMakeValue(option) == dir },
	}
}
