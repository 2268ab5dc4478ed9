package backend

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
)

func TestCUDAArchSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"86": "86", "8.6": "86", "SM_86": "86", "compute_90": "90-virtual", "90a-real": "90a-real",
		"10.0": "100", "100f": "100f", "120": "120a", "12.1-real": "121a-real",
	} {
		arch, err := CheckCUDAArch(text, images.CUDA12.CUDAArchs)
		require.NoError(t, err, text)
		assert.Equal(t, want, arch.String())
	}
	for text, want := range map[string]string{
		"native": "not a CUDA architecture", "gfx942": "not a CUDA architecture", "8": "not a CUDA architecture",
		"61": "choose from 75 80", "80a": `no "a" variant`, "90f": `no "f" variant`,
	} {
		_, err := CheckCUDAArch(text, images.CUDA13.CUDAArchs)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestCUDAArchReadsItsOwnSpelling(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(sm_|compute_)?[1-9]\d?\.?\d[af]?(-real|-virtual)?`).Draw(t, "text")
		arch, err := ParseCUDAArch(text)
		require.NoError(t, err)
		again, err := ParseCUDAArch(arch.String())
		require.NoError(t, err)
		assert.Equal(t, arch, again)
	})
}

func TestDefaultArchsSuitEachToolkitAndIncludePTX(t *testing.T) {
	const fromTuring = "75-real 80-real 86-real 89-real 90 100-real 120a-real 121a-real"
	want := map[string]string{"12": "50-virtual 61-virtual 70-real " + fromTuring, "13": fromTuring}
	for _, image := range images.CUDA {
		archs := DefaultCUDAArchs(image.CUDAArchs)
		assert.Equal(t, strings.Fields(want[image.CUDAVersion]), archs)
		for _, arch := range archs {
			_, err := CheckCUDAArch(arch, image.CUDAArchs)
			assert.NoError(t, err)
		}
	}
}
