package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
)

// driverOf describes a tree from a system's CUDA 12.9 with those kernels.
func driverOf(t *testing.T, images, ptxVersion string) (*manifest.NVIDIADriver, string) {
	s := goodTree(t)
	s.manifest.Toolchain.Tools = map[string]string{"nvcc": "Cuda compilation tools, release 12.9, V12.9.86"}
	s.loose = []binary.File{{GPUCode: strings.Fields(images), PTXVersion: ptxVersion, CUDAZstd: true}}
	return s.nvidiaDriver()
}

func TestDriverNamesTheGPUsThatNeedMore(t *testing.T) {
	recorded, line := driverOf(t, "100-real 120a-real 121a-real 50-virtual 61-virtual 90-real 90-virtual gfx942", "8.8")
	assert.Equal(t, "NVIDIA 550 or later; 570 for sm_100, sm_120; 575 for sm_121; "+
		"575 for GPUs that have only PTX, such as sm_50, sm_61", line)
	assert.Equal(t, &manifest.NVIDIADriver{
		Minimum: "550", PTX: "575",
		GPUs: map[string]string{"50": "575", "61": "575", "90": "550", "100": "570", "120": "570", "121": "575"},
	}, recorded)

	_, line = driverOf(t, "120a-real", "")
	assert.Equal(t, "NVIDIA 570 or later", line)
	_, line = driverOf(t, "80-virtual", "8.8")
	assert.Equal(t, "NVIDIA 575 or later, since there is only PTX", line)
}

func TestNoDriverIsRecordedWithoutKernelsOrForUnknownOnes(t *testing.T) {
	recorded, line := driverOf(t, "gfx942", "")
	assert.Nil(t, recorded)
	assert.Empty(t, line)

	recorded, line = driverOf(t, "80-virtual", "8.99")
	assert.Nil(t, recorded)
	assert.Equal(t, "unknown, as kiln does not know PTX 8.99: use an NVIDIA driver as new as the toolkit", line)
}
