package images

// An add-on holds one backend's headers, libraries and code generators. Add-ons are installed next to the compilers, so
// that any backends can be combined and still share objects in ccache.
var (
	// Vulkan pins the shader tools of a single SDK release: a newer glslang emits code that this spirv-tools cannot
	// optimize.
	Vulkan = Toolchain{Name: "vulkan", Specs: []string{
		"shaderc=2026.2", "glslang=16.3", "spirv-tools=2026.2", "spirv-headers=1.4.350",
		"libvulkan-loader", "libvulkan-headers",
	}}
	// OpenCL includes Python because ggml embeds its kernels with a Python script.
	OpenCL   = Toolchain{Name: "opencl", Specs: []string{"ocl-icd", "opencl-headers", "python=3.13"}}
	OpenBLAS = Toolchain{Name: "openblas", Specs: []string{"openblas"}}
	MKL      = Toolchain{Name: "mkl", Specs: []string{"mkl-devel"}}
	// SYCL is Intel's compiler. The SYCL part of oneMKL is not locked, and must be installed on the system.
	SYCL = Toolchain{Name: "sycl", Specs: []string{"dpcpp_impl_linux-64=2025.3"}}
)
