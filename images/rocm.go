package images

// AMD's container images, which Dagger uses for ROCm builds. conda-forge has no hipBLAS, so ROCm cannot be locked.
const (
	ROCm = "rocm/dev-ubuntu-24.04:7.2.1-complete" +
		"@sha256:3db551c4e1229aac1857ac44fcb6141bb749f41348eb572452f11279153c13c3"
	// ROCmWithSDMA is the image for rocSHMEM, whose SDMA backend needs ROCm 7.14 or later.
	ROCmWithSDMA = "rocm/dev-ubuntu-24.04:7.14.0-full" +
		"@sha256:439edaa8f0c4be4a3728e528f87b8a2ea1f051f34cf10b27caa4bd94f562eda7"
)

// BuildTools has the tools that AMD's images lack. It has no compiler, because ROCm's libraries need the C++ compiler
// of the image's distribution.
var BuildTools = Toolchain{Name: "build-tools", Role: OnlyBuildTools, Specs: []string{"cmake", "ninja", "ccache"}}
