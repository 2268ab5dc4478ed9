// Package pytorch builds PyTorch's wheels and libtorch, for the CPU and on a Mac also for MPS.
package pytorch

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
)

// Engine is PyTorch.
var Engine = &engine.Python{
	Project: engine.Project{
		Name:         "pytorch",
		Title:        "PyTorch",
		Licence:      "BSD-3-Clause",
		Repo:         "https://github.com/pytorch/pytorch",
		Ref:          "v2.14.1",
		Marks:        []string{"CMakeLists.txt", "pyproject.toml", "version.txt", "torch/__init__.py"},
		Submodule:    func(spec.Settings, string) bool { return true },
		Inspect:      checkSubmodules,
		MemoryPerJob: 3 * jobs.GiB,
		Commands:     commands,
	},
	Packages:     packages,
	HostTools:    hostTools,
	CrossOptions: crossOptions,
	CanShard:     true,
	Costs:        costs,
}

var (
	//go:embed pytorch.cmake
	prelude string
	//go:embed pytorch_nosdk.cmake
	preludeWithoutSDK string
)

func packages(fsys fs.FS, s spec.Settings, origin source.Origin) ([]engine.Package, error) {
	version, err := packageVersion(fsys, s.Wheels)
	if err != nil {
		return nil, err
	}
	name := s.Wheels.PackageName
	p := engine.Package{
		Dir: ".", Name: name, Version: version, OwnBuildDir: true, OpenMPDir: "torch/lib",
		// Both files would put one of the builder's paths into the wheel.
		Edits: map[string][]string{
			"caffe2/core/macros.h.in": {
				"${CMAKE_CXX_COMPILER}", "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}",
			},
			// The empty variable delays the expansion of CMAKE_CURRENT_LIST_DIR until the package is used.
			"aten/src/ATen/ATenConfig.cmake.in": {
				"@ATEN_INCLUDE_DIR@", "$@KILN_NOTHING@{CMAKE_CURRENT_LIST_DIR}/../../../include",
			},
		},
		Env: []string{
			"PYTORCH_BUILD_VERSION=" + version, "PYTORCH_BUILD_NUMBER=1", "TORCH_PACKAGE_NAME=" + name,
			"TH_BINARY_BUILD=1", "USE_DISTRIBUTED=1", "USE_OPENMP=1",
			"BUILD_TEST=0", "INSTALL_TEST=0",
			// Each of these would otherwise depend on what the builder has, and NCCL would be downloaded.
			"USE_CUDA=0", "USE_ROCM=0", "USE_XPU=0", "USE_NCCL=0", "USE_MPI=0", "USE_NUMA=0", "USE_CCACHE=0",
		},
		// XNNPACK would replace kiln's launcher with the ccache that it finds, for all of PyTorch.
		Options: []string{"-DCCACHE_BINARY=OFF"},
		Prelude: prelude,
		Finish: func(w *wheel.Wheel) error {
			return finish(w, cmp.Or(origin.Commit, s.Wheels.Commit, "Unknown"))
		},
	}
	chooseMathLibraries(&p, s)
	return []engine.Package{p}, nil
}

func packageVersion(fsys fs.FS, w spec.Wheels) (string, error) {
	if w.Version != "" {
		return w.Version, nil
	}
	text, err := fs.ReadFile(fsys, "version.txt")
	if err != nil {
		return "", err
	}
	version, err := engine.PostRelease(strings.TrimSpace(string(text)), w.BuildNumber)
	if err != nil {
		return "", fmt.Errorf("version.txt: %w, with --version", err)
	}
	return version, nil
}

func chooseMathLibraries(p *engine.Package, s spec.Settings) {
	if s.UsesSDK() {
		p.Env = append(p.Env, "USE_MKLDNN=0", "USE_QNNPACK=0", "USE_PYTORCH_QNNPACK=0")
	} else {
		// This is upstream's default. It is spelled out so that the prelude can tell when PyTorch drops MKLDNN.
		p.Env = append(p.Env, "USE_MKLDNN=1")
	}
	switch {
	case !s.UsesSDK():
		p.Env = append(p.Env, "BLAS=OpenBLAS")
	case s.AppleSDK:
		// CMake detects PYTORCH_BLAS_USE_CBLAS_DOT with try_run, which fails when cross-compiling.
		p.Env = append(p.Env, "BLAS=vecLib", "PYTORCH_BLAS_USE_CBLAS_DOT=ON")
	default:
		p.Env = append(p.Env, "BLAS=Eigen")
		p.Prelude += preludeWithoutSDK
	}
}

func finish(w *wheel.Wheel, commit string) error {
	modules, _ := fs.Glob(os.DirFS(w.Dir), "torch/_C.*so") // the pattern is valid
	if len(modules) == 0 {
		return errors.New("PyTorch left torch._C out: look above for why it turned BUILD_PYTHON off")
	}
	return w.SetTorchCommit(commit)
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(\S+)`)

func checkSubmodules(fsys fs.FS, _ spec.Settings) error {
	list, _ := fs.ReadFile(fsys, ".gitmodules") // a source archive has no such file
	for _, match := range submodulePath.FindAllSubmatch(list, -1) {
		entries, _ := fs.ReadDir(fsys, string(match[1])) // a missing directory is empty too
		if len(entries) == 0 {
			return fmt.Errorf("its submodule %s is empty: run `git submodule update --init --recursive`", match[1])
		}
	}
	return nil
}

// hostTools lists protoc, and SLEEF's header generators.
var hostTools = []engine.HostTool{
	{
		Dirs:     []string{"third_party/protobuf/cmake", "third_party/protobuf"},
		Programs: []string{"protoc"},
		Options:  []string{"-Dprotobuf_BUILD_TESTS=OFF", "-Dprotobuf_WITH_ZLIB=OFF"},
	},
	{
		Dirs:     []string{"third_party/sleef"},
		Programs: []string{"mkrename", "mkalias", "mkdisp"},
		Optional: []string{"mkrename_gnuabi", "mkmasked_gnuabi", "addSuffix"},
		Options: []string{
			"-DSLEEF_BUILD_TESTS=OFF", "-DSLEEF_BUILD_DFT=OFF", "-DSLEEF_BUILD_QUAD=OFF", "-DSLEEF_ENABLE_TLFLOAT=OFF",
		},
	},
}

func crossOptions(hostTools string) []string {
	return []string{
		"-DCAFFE2_CUSTOM_PROTOC_EXECUTABLE=" + hostTools + "/bin/protoc", "-DNATIVE_BUILD_DIR=" + hostTools,
		"-DSLEEF_DISABLE_SVE=ON", "-DUSE_MPS=OFF",
	}
}
