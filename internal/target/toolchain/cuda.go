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
	// ggml links the shared CUDA runtime. By default CMake would link the static runtime as well.
	t.Options = append(t.Options, "-DCUDAToolkit_ROOT="+t.CUDARoot(), "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared")
}

// CUDARoot returns the directory of the CUDA toolkit that contains nvcc.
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
