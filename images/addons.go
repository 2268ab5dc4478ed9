package images

// An add-on holds one backend's headers, libraries and generators. It is installed beside the compilers,
// so that backends combine freely and share the compilers' objects in ccache.
var (
	// Vulkan's shader tools are those of one SDK release: a later glslang emits what this spirv-tools cannot optimize.
	Vulkan = Toolchain{Name: "vulkan", Specs: []string{
		"shaderc=2026.2", "glslang=16.3", "spirv-tools=2026.2", "spirv-headers=1.4.350", "libvulkan-loader", "libvulkan-headers",
	}}
	// OpenCL has Python because ggml embeds its kernels with a script.
	OpenCL   = Toolchain{Name: "opencl", Specs: []string{"ocl-icd", "opencl-headers", "python=3.13"}}
	OpenBLAS = Toolchain{Name: "openblas", Specs: []string{"openblas"}}
	MKL      = Toolchain{Name: "mkl", Specs: []string{"mkl-devel"}}
	// SYCL is Intel's compiler. The SYCL half of oneMKL comes from the machine.
	SYCL = Toolchain{Name: "sycl", Specs: []string{"dpcpp_impl_linux-64=2025.3"}}
)
