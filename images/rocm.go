package images

// AMD's images, in which Dagger builds for ROCm. conda-forge has no hipBLAS, so ROCm cannot be locked.
const (
	ROCm = "rocm/dev-ubuntu-24.04:7.2.1-complete@sha256:3db551c4e1229aac1857ac44fcb6141bb749f41348eb572452f11279153c13c3"
	// ROCmWithSDMA is for rocSHMEM, whose SDMA backend came with ROCm 7.14.
	ROCmWithSDMA = "rocm/dev-ubuntu-24.04:7.14.0-full@sha256:439edaa8f0c4be4a3728e528f87b8a2ea1f051f34cf10b27caa4bd94f562eda7"
)

// BuildTools is what those images lack. ROCm's libraries need their own distribution's C++ compiler, so it has none.
var BuildTools = Toolchain{Name: "build-tools", Specs: []string{"cmake", "ninja", "ccache"}}
