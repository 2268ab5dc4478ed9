package toolchain

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

func (t *Tools) useNVCC(nvcc string) {
	t.NVCC = nvcc
	t.env = append(t.env, "CUDACXX="+nvcc, "CUDAHOSTCXX="+t.CXX, "NVCC_CCBIN="+t.CXX)
	// ggml links the shared runtime, and CMake would add the static one to it.
	t.Options = append(t.Options, "-DCUDAToolkit_ROOT="+t.CUDARoot(), "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared")
}

// CUDARoot is the directory of the toolkit that nvcc belongs to.
func (t Tools) CUDARoot() string { return filepath.Dir(filepath.Dir(t.NVCC)) }

var gpuCode = regexp.MustCompile(`\bsm_(\d+)\b`)

// CUDAArchs asks nvcc which architectures it compiles for.
func (t Tools) CUDAArchs(ctx context.Context) ([]int, error) {
	out, err := t.output(ctx, t.NVCC, "--list-gpu-code")
	if err != nil {
		return nil, err
	}
	var archs []int
	for _, match := range gpuCode.FindAllStringSubmatch(out, -1) {
		arch, err := strconv.Atoi(match[1])
		if err != nil {
			return nil, err
		}
		archs = append(archs, arch)
	}
	slices.Sort(archs)
	return archs, nil
}
