package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
)

func TestCPUIDExcusesOnlyTheCodeThatIsKnownToCheckTheCPU(t *testing.T) {
	withWebP := manifest.Request{WebP: true}
	linking := func(flag string) manifest.Request {
		return manifest.Request{CMakeArgs: []string{"-DCMAKE_EXE_LINKER_FLAGS=" + flag}}
	}
	for _, c := range []struct {
		file, extension string
		request         manifest.Request
		want            string
	}{
		{"lib/libllama-common.so", binary.AVX512, manifest.Request{}, Failed},
		{"bin/llama-cli", binary.AVX2, withWebP, Failed},
		{"lib/libmtmd.so", binary.LZCNT, manifest.Request{}, Passed},
		{"lib/libggml-cpu.so", binary.LZCNT, manifest.Request{}, Failed},
		{"lib/libwebp.a", binary.SSE4, withWebP, Passed},
		{"bin/sd-cli", binary.AVX2, withWebP, Passed},
		{"bin/sd-cli", binary.AVX512, withWebP, Failed},
		{"bin/sd-cli", binary.SSE4, manifest.Request{}, Failed},
		{"bin/llama-cli", binary.AVX512, linking("-static"), Passed},
		{"bin/llama-cli", binary.AVX512, linking("-static-libstdc++"), Failed},
	} {
		s := goodTree(t)
		s.promises.CPU, s.manifest.Request = "baseline", c.request
		s.loose = []binary.File{{Name: c.file, Extensions: binary.Set{c.extension, binary.CPUID}}}
		result := Result{Status: Passed}
		require.NoError(t, checkCPU(t.Context(), s, &result))
		assert.Equal(t, c.want, result.Status, "%+v", c)
	}
}
