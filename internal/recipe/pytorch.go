package recipe

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/wheel"
)

// PyTorch is built for the CPU, and on a Mac for MPS too.
var PyTorch = &Recipe{
	Name: "pytorch", Title: "PyTorch", Licence: "BSD-3-Clause",
	Repo: "https://github.com/pytorch/pytorch", Ref: "v2.14.1",
	Marks:        []string{"CMakeLists.txt", "pyproject.toml", "version.txt", "torch/__init__.py"},
	Submodule:    func(Settings, string) bool { return true },
	Inspect:      checkSubmodules,
	Packages:     pytorchPackages,
	MemoryPerJob: fixedMemory(3 * jobs.GiB),
}

var (
	//go:embed pytorch.cmake
	pytorchPrelude string
	//go:embed pytorch_nosdk.cmake
	pytorchWithoutSDK string
)

// PostRelease is the version of a release's nth build.
func PostRelease(version string, n int) (string, error) {
	if n > 1 {
		version += ".post" + strconv.Itoa(n)
	}
	if !wheel.IsVersion(version) {
		return "", fmt.Errorf("%q is not a version in Python's normal form: give one such as 2.9.0, 2.9.0rc1, 2.9.0.dev20260101 or 2.9.0+cpu", version)
	}
	return version, nil
}

func pytorchPackages(fsys fs.FS, s Settings, origin source.Origin) ([]Package, error) {
	version := s.Wheels.Version
	if version == "" {
		text, err := fs.ReadFile(fsys, "version.txt")
		if err != nil {
			return nil, err
		}
		if version, err = PostRelease(strings.TrimSpace(string(text)), s.Wheels.BuildNumber); err != nil {
			return nil, fmt.Errorf("version.txt: %w, with --version", err)
		}
	}
	p := Package{
		Dir: ".", Name: s.Wheels.PackageName, Version: version, OwnBuildDir: true, OpenMPDir: "torch/lib",
		// Both would put a path of the builder's into the wheel.
		Edits: map[string][]string{
			"caffe2/core/macros.h.in": {"${CMAKE_CXX_COMPILER}", "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"},
			// The empty variable keeps the other from being expanded before the package is used.
			"aten/src/ATen/ATenConfig.cmake.in": {"@ATEN_INCLUDE_DIR@", "$@KILN_NOTHING@{CMAKE_CURRENT_LIST_DIR}/../../../include"},
		},
		Env: []string{
			"PYTORCH_BUILD_VERSION=" + version, "PYTORCH_BUILD_NUMBER=1", "TORCH_PACKAGE_NAME=" + s.Wheels.PackageName,
			"TH_BINARY_BUILD=1", "USE_DISTRIBUTED=1", "USE_OPENMP=1",
			"BUILD_TEST=0", "INSTALL_TEST=0",
			// Each of these would otherwise follow what the builder has, and NCCL would be downloaded.
			"USE_CUDA=0", "USE_ROCM=0", "USE_XPU=0", "USE_NCCL=0", "USE_MPI=0", "USE_NUMA=0", "USE_CCACHE=0",
		},
		// XNNPACK would put the ccache that it finds in the place of kiln's launcher, for all of PyTorch.
		Options: []string{"-DCCACHE_BINARY=OFF"},
		Prelude: pytorchPrelude,
		Finish: func(w *wheel.Wheel) error {
			if modules, _ := fs.Glob(os.DirFS(w.Dir), "torch/_C.*so"); len(modules) == 0 {
				return errors.New("PyTorch left torch._C out: look above for why it turned BUILD_PYTHON off")
			}
			return w.SetTorchCommit(cmp.Or(origin.Commit, s.Wheels.Commit, "Unknown"))
		},
	}
	if s.Platform == target.MacOS || s.Wheels.Revision == 0 {
		p.Env = append(p.Env, "USE_MKLDNN=0", "USE_QNNPACK=0", "USE_PYTORCH_QNNPACK=0")
	} else {
		// This is upstream's default. It is spelled out so that the prelude can tell when PyTorch drops it.
		p.Env = append(p.Env, "USE_MKLDNN=1")
	}
	switch {
	case s.Platform != target.MacOS:
		p.Env, p.Bundled = append(p.Env, "BLAS=OpenBLAS"), []string{"libgomp", "libopenblas", "libgfortran5"}
	case s.AppleSDK:
		// A cross build cannot run the program that finds the second out.
		p.Env, p.Bundled = append(p.Env, "BLAS=vecLib", "PYTORCH_BLAS_USE_CBLAS_DOT=ON"), []string{"llvm-openmp"}
	default:
		p.Env, p.Bundled = append(p.Env, "BLAS=Eigen", "USE_TENSORPIPE=0"), []string{"llvm-openmp"}
		p.Prelude += pytorchWithoutSDK
	}
	return []Package{p}, nil
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(\S+)`)

func checkSubmodules(fsys fs.FS, _ Settings) error {
	list, _ := fs.ReadFile(fsys, ".gitmodules") // a source archive has none
	for _, match := range submodulePath.FindAllSubmatch(list, -1) {
		if entries, _ := fs.ReadDir(fsys, string(match[1])); len(entries) == 0 {
			return fmt.Errorf("its submodule %s is empty: run `git submodule update --init --recursive`", match[1])
		}
	}
	return nil
}

// HostTool is a project in PyTorch's source whose programs a cross build runs.
type HostTool struct {
	// Dirs lists where its CMakeLists.txt has been.
	Dirs    []string
	Options []string
	// Programs must all be there, and Optional may.
	Programs, Optional []string
}

// PyTorchHostTools are protoc, and SLEEF's generators of headers.
var PyTorchHostTools = []HostTool{
	{
		Dirs: []string{"third_party/protobuf/cmake", "third_party/protobuf"}, Programs: []string{"protoc"},
		Options: []string{"-Dprotobuf_BUILD_TESTS=OFF", "-Dprotobuf_WITH_ZLIB=OFF"},
	},
	{
		Dirs: []string{"third_party/sleef"}, Programs: []string{"mkrename", "mkalias", "mkdisp"},
		Optional: []string{"mkrename_gnuabi", "mkmasked_gnuabi", "addSuffix"},
		Options:  []string{"-DSLEEF_BUILD_TESTS=OFF", "-DSLEEF_BUILD_DFT=OFF", "-DSLEEF_BUILD_QUAD=OFF", "-DSLEEF_ENABLE_TLFLOAT=OFF"},
	},
}

// PyTorchCrossOptions name the directory whose bin has those programs.
func PyTorchCrossOptions(hostTools string) []string {
	return []string{
		"-DCAFFE2_CUSTOM_PROTOC_EXECUTABLE=" + hostTools + "/bin/protoc", "-DNATIVE_BUILD_DIR=" + hostTools,
		"-DSLEEF_DISABLE_SVE=ON", "-DUSE_MPS=OFF",
	}
}
