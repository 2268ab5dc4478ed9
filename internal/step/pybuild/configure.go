package pybuild

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/backend"
)

//go:embed wheels.cmake
var wheelsPrelude string

func (b *builder) seed() string { return b.in("seed.cmake") }

// kernelDir is where CMake builds a package that has no OwnBuildDir.
func (b *builder) kernelDir() string { return b.in("kernel") }

// writeSeed writes the file through which CMake gets its options, because the build backends pass on only some options.
func (b *builder) writeSeed(ctx context.Context, p engine.Package) error {
	numpy, err := b.numPyHeaders(ctx)
	if err != nil {
		return err
	}
	prelude := b.in("prelude.cmake")
	options := slices.Concat(b.toolchainOptions(), launcher.Options(b.Env.Self), p.Options, []string{
		"-DCMAKE_PROJECT_INCLUDE=" + prelude,
		"-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
		"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
	})
	for _, module := range []string{"Python", "Python3"} {
		options = append(options,
			cmake.List(module+"_INCLUDE_DIR", b.pythonHeaders()), cmake.List(module+"_NumPy_INCLUDE_DIR", numpy))
	}
	if err := files.Write(prelude, []byte(wheelsPrelude+p.Prelude)); err != nil {
		return err
	}
	return files.Write(b.seed(), []byte(cmake.Seed(append(options, b.userOptions()...))))
}

// cudaTarget is the directory with the toolkit's headers and libraries.
func (b *builder) cudaTarget() string {
	return filepath.Join(b.Tools.CUDARoot(), "targets", "x86_64-linux")
}

func (b *builder) toolchainOptions() []string {
	if b.isBinding() {
		return b.bindingOptions()
	}
	// With CMAKE_OSX_ARCHITECTURES, PyTorch would build protoc for macOS, and then try to run it.
	options := slices.DeleteFunc(slices.Clone(b.Tools.Options), func(option string) bool {
		return strings.HasPrefix(option, "-DCMAKE_OSX_ARCHITECTURES=")
	})
	options = append(options, b.Settings.Platform().OS.InstallOptions...)
	if b.Settings.Has(backend.CUDA) {
		// torch's CMake package runs a program that links libcudart. LD_LIBRARY_PATH would also work, but would
		// replace torch's own CUDA libraries whenever the build imports torch.
		rpath := "-Wl,-rpath," + filepath.Join(b.cudaTarget(), "lib")
		options = append(options, cmake.List("CMAKE_EXE_LINKER_FLAGS_INIT", shellquote.Join(rpath)))
	}
	if b.Settings.UsesSDK() {
		return append(options, b.macOSOptions()...)
	}
	return append(options, b.FindOptions(b.torch.prefix)...)
}

func (b *builder) macOSOptions() []string {
	// By itself, CMake would find Homebrew's OpenMP, or none.
	openMP := b.packages(images.MacOSOpenMP).Prefix
	options := []string{cmake.List("OpenMP_libomp_LIBRARY", b.openMPRuntime())}
	for _, language := range []string{"C", "CXX"} {
		options = append(options,
			cmake.List("OpenMP_"+language+"_LIB_NAMES", "libomp"),
			cmake.List("OpenMP_"+language+"_FLAGS", "-Xpreprocessor -fopenmp -I"+filepath.Join(openMP, "include")))
	}
	if !b.IsCross() {
		// CMake 4 leaves CMAKE_OSX_SYSROOT empty unless it is given, and PyTorch then looks for Accelerate only in
		// Xcode.app. CMake turns an SDK's name into its path.
		sdk := cmp.Or(proc.Lookup(b.Tools.SearchEnv, "SDKROOT"), "macosx")
		return append(options, cmake.List("CMAKE_OSX_SYSROOT", sdk))
	}
	options = append(options, b.FindOptions(b.sysroot(), openMP)...)
	options = append(options, b.recipe().CrossOptions(b.Env.Path(hostPrograms))...)
	return append(options, cmake.List("CMAKE_OSX_SYSROOT", b.sysroot()))
}
