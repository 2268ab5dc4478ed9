package audit

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
)

// goodTree describes the binaries of a shared ggml for AVX2 and CUDA, which keeps all its promises.
func goodTree(t *testing.T) *subject {
	target := spec.Target{
		PlatformName: "linux/amd64", CPU: "avx2", Backends: []string{"cuda"}, GPUArchs: []string{"86"}, Shared: true,
	}
	s := &subject{
		dir:      t.TempDir(),
		manifest: manifest.Manifest{Minimum: &manifest.Minimum{Glibc: "2.28", GLIBCXX: "3.4.25"}},
		promises: artifact.Tree{Settings: spec.Settings{Target: target}, OwnLibraries: []string{"ggml"}}.Promises(),
		loose: []binary.File{
			{Name: "lib/libggml-base.so", Defines: map[string]int{"ggml_init": 1}, Needs: []string{"libc.so.6"}},
			{Name: "lib/libggml-cpu.so", CodeSize: 1, Extensions: binary.Set{binary.AVX}, RPaths: []string{"$ORIGIN"}},
			{
				Name: "lib/libggml-cuda.so", GPUCode: binary.Set{"86-real", "86-virtual"},
				Needs: []string{"libcuda.so.1"},
			},
		},
	}
	for i := range s.loose {
		s.loose[i].Platform = target.PlatformName
	}
	return s
}

func failures(t *testing.T, s *subject) []Result {
	var results []Result
	for _, c := range checks {
		result, err := s.run(t.Context(), c)
		require.NoError(t, err)
		results = append(results, result)
	}
	return slices.DeleteFunc(results, func(result Result) bool { return result.Status != Failed })
}

func TestEachBrokenPromiseFailsItsOwnCheckUnlessWaived(t *testing.T) {
	require.Empty(t, failures(t, goodTree(t)))
	const base, cpu, cuda = 0, 1, 2
	for _, c := range []struct {
		check, finding string
		spoil          func([]binary.File)
	}{
		{"architecture", "is for linux/arm64", func(f []binary.File) { f[base].Platform = "linux/arm64" }},
		{"cpu", "level avx2 lacks", func(f []binary.File) { f[base].Extensions.Add(binary.AVX512) }},
		{"cpu", "slower than its level", func(f []binary.File) { f[cpu].Extensions = nil }},
		{"gpu", "lacks 86-virtual", func(f []binary.File) { f[cuda].GPUCode = binary.Set{"86-real"} }},
		{"gpu", "has 90-real", func(f []binary.File) { f[cuda].GPUCode.Add("90-real") }},
		{"floor", "version 2.34 of glibc", func(f []binary.File) { f[base].Floor = "2.34" }},
		{"floor", "GLIBCXX 3.4.30", func(f []binary.File) { f[base].CXXFloor = "3.4.30" }},
		{"search-paths", "in /opt/rocm/lib", func(f []binary.File) { f[base].RPaths = []string{"/opt/rocm/lib"} }},
		{"libraries", "needs libgomp.so.1", func(f []binary.File) { f[base].Needs = []string{"libgomp.so.1"} }},
		{"ggml", "ggml_init is defined in", func(f []binary.File) { f[cpu].Defines = f[base].Defines }},
		{"openmp", "lib/libggml-cpu.so uses", func(f []binary.File) {
			f[base].OpenMP.Add(binary.GNUOpenMP)
			f[cpu].OpenMP.Add(binary.LLVMOpenMP)
		}},
	} {
		s := goodTree(t)
		c.spoil(s.loose)
		failed := failures(t, s)
		require.Len(t, failed, 1, c.finding)
		assert.Equal(t, c.check, failed[0].Name)
		assert.Contains(t, failed[0].Findings[0], c.finding)
		assert.NotEmpty(t, failed[0].Remedy)

		s.manifest.Request.Waived = []string{c.check}
		assert.Empty(t, failures(t, s))
	}
}

func TestASystemToolchainMayLinkAnyLibraryExceptTheEngines(t *testing.T) {
	s := goodTree(t)
	s.manifest.Toolchain.Tools = map[string]string{"gcc": "12"}
	s.loose[0].Needs = []string{"libnuma.so.1"}
	assert.Empty(t, failures(t, s))
	s.loose[0].Needs = []string{"libggml-blas.so"}
	assert.Len(t, failures(t, s), 1)
}

func TestWithEveryCPUOnlyTheBaselinePluginIsChecked(t *testing.T) {
	s := goodTree(t)
	s.promises.CPU = "all"
	s.loose[1].Name = "lib/libggml-cpu-haswell.so"
	assert.Empty(t, failures(t, s))
	s.loose[1].Name = "lib/libggml-cpu-x64.so"
	assert.Len(t, failures(t, s), 1)
}
