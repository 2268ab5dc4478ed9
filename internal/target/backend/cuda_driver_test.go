package backend

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
)

func cudaImages(t *testing.T, list string) []CUDAArch {
	var archs []CUDAArch
	for text := range strings.FieldsSeq(list) {
		arch, err := ParseCUDAArch(text)
		require.NoError(t, err)
		archs = append(archs, arch)
	}
	return archs
}

func TestDriversFollowTheToolkitTheCompressionAndEachImage(t *testing.T) {
	type archs = map[int]int
	for _, c := range []struct {
		toolkit, images, ptx string
		zstd                 bool
		want                 CUDADrivers
	}{
		{"12.9", "86-real", "", false, CUDADrivers{Archs: archs{86: 525}}},
		{"12.9", "86-real", "", true, CUDADrivers{Archs: archs{86: 550}}},
		{"13.1", "86-real", "", true, CUDADrivers{Archs: archs{86: 580}}},
		{"11.8", "75-real 90-real", "", false, CUDADrivers{Archs: archs{75: 450, 90: 520}}},
		{"12.9", "86-real 86-virtual", "8.8", true, CUDADrivers{Archs: archs{86: 550}, PTX: 575}},
		{"13.1", "80-virtual", "9.1", true, CUDADrivers{Archs: archs{80: 590}, PTXOnly: []int{80}, PTX: 590}},
		{"12.9", "100-real 121a-real", "", true, CUDADrivers{Archs: archs{100: 570, 121: 575}}},
		{"12.9", "100f-real", "", true, CUDADrivers{Archs: archs{100: 575}}},
		// 8.6 runs the machine code of 8.0, and the embedded 8.7 may not.
		{
			"12.4", "80-real 86-virtual 87-virtual", "8.4", false,
			CUDADrivers{Archs: archs{80: 525, 86: 525, 87: 550}, PTXOnly: []int{87}, PTX: 550},
		},
		{
			"13.1", "100a-real 103-virtual", "9.1", true,
			CUDADrivers{Archs: archs{100: 580, 103: 590}, PTXOnly: []int{103}, PTX: 590},
		},
	} {
		code := CUDACode{Toolkit: c.toolkit, Images: cudaImages(t, c.images), PTXVersion: c.ptx, Zstd: c.zstd}
		drivers, err := code.Drivers()
		require.NoError(t, err)
		assert.Equal(t, c.want, drivers, c.images)
	}
}

func TestDriversAreNotGuessed(t *testing.T) {
	for want, code := range map[string]CUDACode{
		`CUDA "99.0"`:      {Toolkit: "99.0"},
		"PTX 9.99":         {Toolkit: "13.9", PTXVersion: "9.99"},
		"architecture 990": {Toolkit: "13.9", Images: cudaImages(t, "990-real")},
	} {
		_, err := code.Drivers()
		assert.ErrorContains(t, err, want)
	}
}

func TestDriversAreKnownForEveryArchitectureOfTheLocks(t *testing.T) {
	for _, toolkit := range images.CUDA {
		code := CUDACode{Toolkit: toolkit.Lock().Package("cuda-version").Version}
		for _, number := range toolkit.CUDAArchs {
			code.Images = append(code.Images, CUDAArch{Number: number, Kind: "-real"})
		}
		drivers, err := code.Drivers()
		require.NoError(t, err)
		assert.Len(t, drivers.Archs, len(toolkit.CUDAArchs))
	}
}
