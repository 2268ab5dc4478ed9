package stage

import (
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/tree"
)

func (b *compilation) source() string {
	if b.recipe.Sparse != nil {
		return b.env.path(Source(b.Engine), b.recipe.Dir)
	}
	return b.env.path(Source(b.Engine))
}

func (b *compilation) ggmlTree() string { return tree.PartTree(b.env.path(Part(recipe.GGML.Name))) }

func (b *compilation) cmake() cmake.Build {
	return cmake.Build{
		CMake: b.tools.CMake, Ninja: b.tools.Ninja,
		Source: b.source(), Dir: b.dir, Env: append(b.environment(""), offline...), Prelude: b.recipe.Prelude,
		Options: slices.Concat(b.commonOptions(), b.toolchainOptions(), b.recipeOptions()), UserOptions: b.CMakeArgs,
	}
}

func (b *compilation) commonOptions() []string {
	options := []string{
		"-DCMAKE_BUILD_TYPE=Release", target.Switch("BUILD_SHARED_LIBS", b.Settings.Shared),
		"-DCMAKE_POSITION_INDEPENDENT_CODE=ON", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
		// CMake 4 would refuse the older minimum that some bundled libraries state, such as libwebm.
		"-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
		// ccache does not cache a file that uses a precompiled header.
		"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
		// Linked for the tree at once, so no build directory is ever in a binary.
		"-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON", "-DCMAKE_INSTALL_RPATH=" + strings.Join(b.Settings.RunPath(), ";"),
	}
	for _, language := range launcher.Languages {
		// D keeps times and owners out of archives. Xcode's ar has ZERO_AR_DATE for that, and LLVM's needs nothing.
		if b.Settings.Platform != target.MacOS {
			options = append(options,
				"-DCMAKE_"+language+"_ARCHIVE_CREATE=<CMAKE_AR> qcD <TARGET> <LINK_FLAGS> <OBJECTS>",
				"-DCMAKE_"+language+"_ARCHIVE_FINISH=<CMAKE_RANLIB> -D <TARGET>")
		}
		// Other shared libraries keep upstream's visibility: some of them mark nothing for export.
		if !b.Settings.Shared && b.recipe != recipe.ROCSHMEM || b.recipe.PrivateCXX != "" {
			options = append(options, "-DCMAKE_"+language+"_VISIBILITY_PRESET=hidden")
		}
	}
	return append(options, launcher.Options(b.env.Self)...)
}

func (b *compilation) toolchainOptions() []string {
	options := append(slices.Clone(b.tools.Options), list("CMAKE_PREFIX_PATH", b.tools.Prefixes...),
		// Not through LDFLAGS alone, which a -DCMAKE_EXE_LINKER_FLAGS of the user's would replace.
		list("KILN_LIBRARY_FOLDERS", b.tools.LibraryDirs()...))
	if b.Settings.Has(target.CUDA) {
		options = append(options, list("CMAKE_CUDA_ARCHITECTURES", b.Settings.CUDAArchs()...))
	}
	if b.Settings.Has(target.ROCm) {
		// Without GPU_TARGETS, ROCm's package would ask the builder which GPUs it has.
		options = append(options, list("CMAKE_HIP_ARCHITECTURES", b.Settings.HIPArchs()...), list("GPU_TARGETS", b.Settings.HIPArchs()...))
	}
	if b.Settings.Platform == target.MacOS {
		options = append(options, "-DCMAKE_INSTALL_NAME_DIR=@rpath", "-DCMAKE_BUILD_WITH_INSTALL_NAME_DIR=ON")
	}
	if sdk := b.env.path(Given(MacOSSDK)); b.Settings.AppleSDK && b.Toolchain.Pinned() {
		options = append(append(options, list("CMAKE_OSX_SYSROOT", sdk)), b.findOptions(sdk)...)
	} else {
		options = append(options, b.findOptions()...)
	}
	if headers := b.tools.BLASHeaders(); len(headers) > 0 {
		// Without this, ggml would ask the machine's pkg-config.
		options = append(options, list("BLAS_INCLUDE_DIRS", headers...))
	}
	if b.tools.Sysroot != "" {
		options = append(options, "-DKILN_SPLIT_GLIBC=ON")
	}
	return options
}

func (b *compilation) recipeOptions() []string {
	options := append(b.recipe.Options(b.Settings, b.origin), "-DKILN_VERSION_VARIABLES="+strings.Join(b.recipe.VersionVariables, ";"))
	switch b.recipe {
	case recipe.GGML:
		return options
	case recipe.ROCSHMEM:
		return append(options, b.rocshmemOptions()...)
	}
	var renames []string
	for _, library := range b.recipe.Libraries(b.Settings) {
		if library.Target != "" {
			renames = append(renames, library.Target+"="+library.Name)
		}
	}
	return append(options, "-DKILN_RENAME="+strings.Join(renames, ";"), list("KILN_VENDORED", b.recipe.Vendored...),
		target.Switch(b.recipe.SystemGGML, true), "-Dggml_DIR="+filepath.Join(b.ggmlTree(), "lib", "cmake", "ggml"))
}
