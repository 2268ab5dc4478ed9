package cmakebuild

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/target/backend"
)

func (b *compilation) source() string {
	if b.recipe.Sparse != nil {
		return b.Env.Path(plan.Source(b.Engine), b.recipe.Dir)
	}
	return b.Env.Path(plan.Source(b.Name()))
}

func (b *compilation) ggmlTree() string { return tree.PartTree(b.Env.Path(b.ggmlPart())) }

func (b *compilation) cmake() cmake.Build {
	return cmake.Build{
		CMake:       b.Tools.CMake,
		Ninja:       b.Tools.Ninja,
		Source:      b.source(),
		Dir:         b.Dir,
		Env:         append(b.Environment(""), workspace.Offline...),
		Prelude:     b.recipe.Prelude,
		Options:     slices.Concat(b.commonOptions(), b.toolchainOptions(), b.recipeOptions()),
		UserOptions: b.CMakeArgs,
	}
}

func (b *compilation) commonOptions() []string {
	options := []string{
		"-DCMAKE_BUILD_TYPE=" + cmp.Or(b.Settings.BuildType, "Release"),
		cmake.Switch("BUILD_SHARED_LIBS", b.Settings.Shared),
		"-DCMAKE_POSITION_INDEPENDENT_CODE=ON", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
		// CMake 4 would refuse the older minimum version that some bundled libraries state, such as libwebm.
		"-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
		// ccache does not cache a file that uses a precompiled header.
		"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
		// Binaries are linked with the tree's run path at once, so no binary ever names a build directory.
		"-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON", cmake.List("CMAKE_INSTALL_RPATH", b.Settings.RunPath()...),
	}
	if b.recipe.IsGGML() || b.recipe.OnGGML != nil {
		options = append(options, cmake.List("KILN_DEBUG_PREFIX_MAPS", b.debugPrefixMaps()...))
	}
	if b.compilesOnly {
		// By default a generator waits for every library that its target links, and so for those libraries' compiles.
		options = append(options, "-DCMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY=ON", "-DKILN_COMPILES_ONLY=ON")
	}
	if b.Settings.SplitsDebugInfo() {
		options = append(options, "-DKILN_DEBUG_INFO=ON")
	}
	if b.Settings.LibSuffix != "" {
		options = append(options, "-DKILN_LIB_SUFFIX=-"+b.Settings.LibSuffix)
	}
	if len(b.Settings.Sanitize) > 0 {
		options = append(options, "-DKILN_SANITIZE="+strings.Join(b.Settings.Sanitize, ","))
	}
	for _, language := range launcher.Languages {
		options = append(options, b.Settings.Platform().OS.ArchiveOptions(language)...)
		if b.hidesSymbols() {
			options = append(options, "-DCMAKE_"+language+"_VISIBILITY_PRESET=hidden")
		}
	}
	return append(options, launcher.Options(b.Env.Self)...)
}

// debugPrefixMaps makes the paths in debug information relative to the top of an engine's checkout. ccache does not
// hash the maps, so they must be the same for every build of one engine.
func (b *compilation) debugPrefixMaps() []string {
	inWork := func(dir string) string { return path.Join(plan.WorkFromBuild, dir) + "/" }
	ggml := engine.GGMLName + "/"
	if b.recipe.IsGGML() {
		return []string{inWork(plan.Source(b.Name())) + "=" + ggml}
	}
	return []string{inWork(plan.Source(b.Name())) + "=", inWork(tree.PartTree(b.ggmlPart())) + "=" + ggml}
}

// hidesSymbols reports whether symbols are hidden by default. Most shared libraries keep upstream's visibility, because
// some of them mark no symbol for export.
func (b *compilation) hidesSymbols() bool {
	if b.Settings.Visibility == spec.DefaultVisibility {
		return false
	}
	if b.recipe.OnGGML != nil && b.recipe.OnGGML.PrivateCXX != "" {
		return true
	}
	// MinGW's linker exports every visible symbol.
	if b.Settings.Platform().OS.ExportsAreMarked {
		return true
	}
	return !b.Settings.Shared && b.recipe.Install == nil
}

// linksOldRuntime reports whether the step links binaries with a locked GCC. They are then fit for manylinux_2_28.
func (b *compilation) linksOldRuntime() bool {
	return b.Tools.Runtime != "" && b.recipe.Install == nil && (b.Settings.Shared || len(b.Settings.Programs) > 0)
}

func (b *compilation) oldRuntimeDir() string { return filepath.Join(b.Dir, "kiln-runtime") }

func (b *compilation) toolchainOptions() []string {
	libraryDirs := b.Tools.LibraryDirs()
	if b.linksOldRuntime() {
		libraryDirs = append([]string{b.oldRuntimeDir()}, libraryDirs...)
	}
	options := append(slices.Clone(b.Tools.Options),
		cmake.List("CMAKE_PREFIX_PATH", b.Tools.Prefixes...),
		// LDFLAGS is not enough, since a -DCMAKE_EXE_LINKER_FLAGS of the user's would replace it.
		cmake.List("KILN_LIBRARY_FOLDERS", libraryDirs...))
	if b.Settings.Has(backend.CUDA) {
		options = append(options, cmake.List("CMAKE_CUDA_ARCHITECTURES", b.Settings.CUDAArchs()...))
	}
	if b.Settings.Has(backend.ROCm) {
		options = append(options,
			cmake.List("CMAKE_HIP_ARCHITECTURES", b.Settings.HIPArchs()...),
			// Without GPU_TARGETS, ROCm's package would ask the builder which GPUs it has.
			cmake.List("GPU_TARGETS", b.Settings.HIPArchs()...))
	}
	options = append(options, b.Settings.Platform().OS.CMakeOptions...)
	options = append(options, b.Settings.Platform().OS.InstallOptions...)
	if b.usesGivenSDK() {
		options = append(options, cmake.List("CMAKE_OSX_SYSROOT", b.SDK()))
		options = append(options, b.FindOptions(b.SDK())...)
	} else {
		options = append(options, b.FindOptions()...)
	}
	if headers := b.Tools.BLASHeaders(); len(headers) > 0 {
		// Without BLAS_INCLUDE_DIRS, ggml would ask the system's pkg-config.
		options = append(options, cmake.List("BLAS_INCLUDE_DIRS", headers...))
	}
	if b.Settings.Platform().OS.StaticPrograms && !b.Settings.Shared {
		options = append(options, "-DKILN_STATIC_PROGRAMS=ON")
	}
	if b.Tools.Sysroot != "" {
		options = append(options, "-DKILN_SPLIT_GLIBC=ON")
	}
	return options
}

func (b *compilation) recipeOptions() []string {
	options := b.recipe.Options(b.Settings, b.origin)
	options = append(options, cmake.List("KILN_VERSION_VARIABLES", b.recipe.VersionVariables...))
	if b.recipe.ToolOptions != nil {
		builder := engine.Builder{Tools: b.Tools, MPIPath: b.Toolchain.MPIPath, Kiln: b.Env.Self}
		options = append(options, b.recipe.ToolOptions(b.Settings, builder)...)
	}
	if b.recipe.OnGGML == nil {
		return options
	}
	var renames, cLibraries []string
	for _, library := range b.recipe.Libraries(b.Settings) {
		if library.HasCInterface() {
			cLibraries = append(cLibraries, library.Name)
		}
		if library.Target != "" {
			renames = append(renames, library.Target+"="+library.Name)
		}
	}
	if b.Settings.Shared && b.Settings.Platform().OS.OwnCXXLibrary {
		options = append(options, cmake.List("KILN_C_LIBRARIES", cLibraries...))
	}
	return append(options,
		cmake.List("KILN_RENAME", renames...),
		cmake.List("KILN_VENDORED", b.recipe.OnGGML.Vendored...),
		cmake.Switch(b.recipe.OnGGML.SystemGGML, true),
		"-Dggml_DIR="+filepath.Join(b.ggmlTree(), "lib", "cmake", "ggml"))
}
