package backend

import (
	"fmt"
	"slices"
	"strings"
)

// A driver is named by its branch, such as 550 for 550.54.14. The tables are from NVIDIA's CUDA Compatibility guide and
// from the release history in the PTX ISA manual.
var (
	// runtimeDrivers has the oldest driver for cudart, cuBLAS and machine code, by the toolkit's major version.
	runtimeDrivers = map[string]int{"11": 450, "12": 525, "13": 580}
	// ptxDrivers has the first driver that compiles each version of PTX.
	ptxDrivers = map[string]int{
		"7.0": 445, "7.1": 455, "7.2": 460, "7.3": 465, "7.4": 470, "7.5": 495, "7.6": 510, "7.7": 515, "7.8": 520,
		"8.0": 525, "8.1": 530, "8.2": 535, "8.3": 545, "8.4": 550, "8.5": 555, "8.6": 565, "8.7": 570, "8.8": 575,
		"9.0": 580, "9.1": 590, "9.2": 595, "9.3": 610,
	}
	// archDrivers has the driver of the first toolkit that compiles for each architecture after Ampere's 80.
	archDrivers = map[int]int{
		86: 455, 87: 470, 88: 580, 89: 520, 90: 520, 100: 570, 101: 570, 103: 575, 110: 580, 120: 570, 121: 575,
	}
)

const (
	// zstdDriver is CUDA 12.4's. nvcc's manual says that earlier drivers cannot load what --compress-mode writes.
	zstdDriver = 550
	// familyDriver is CUDA 12.9's, which introduced targets such as 100f.
	familyDriver = 575
)

// CUDACode describes the CUDA kernels of an output.
type CUDACode struct {
	// Toolkit is the release that compiled the kernels, such as 12.9.
	Toolkit string
	// Images lists the machine code and the PTX. Each image's Kind is set.
	Images []CUDAArch
	// PTXVersion is the latest version of the PTX ISA among the images, or empty.
	PTXVersion string
	// Zstd says that an image is compressed with Zstandard.
	Zstd bool
}

// CUDADrivers has the oldest NVIDIA drivers that run some kernels.
type CUDADrivers struct {
	// Archs has the driver for each architecture that has an image.
	Archs map[int]int
	// PTXOnly lists those of the architectures that no machine code runs on.
	PTXOnly []int
	// PTX is the driver for any GPU that has to compile PTX. It is 0 if there is no PTX.
	PTX int
}

// Drivers fails if the kernels are newer than kiln's tables.
func (c CUDACode) Drivers() (CUDADrivers, error) {
	major, _, _ := strings.Cut(c.Toolkit, ".")
	base, isKnown := runtimeDrivers[major]
	if !isKnown {
		return CUDADrivers{}, fmt.Errorf("kiln does not know CUDA %q", c.Toolkit)
	}
	if c.Zstd {
		base = max(base, zstdDriver)
	}
	drivers := CUDADrivers{Archs: map[int]int{}}
	if c.PTXVersion != "" {
		compiler, isKnown := ptxDrivers[c.PTXVersion]
		if !isKnown {
			return CUDADrivers{}, fmt.Errorf("kiln does not know PTX %s", c.PTXVersion)
		}
		drivers.PTX = max(base, compiler)
	}
	for _, image := range c.Images {
		gpu := image.Number
		first, isKnown := archDrivers[gpu]
		if !isKnown && gpu > 80 {
			return CUDADrivers{}, fmt.Errorf("kiln does not know architecture %d", gpu)
		}
		loader, hasMachineCode := c.machineCodeDriver(gpu)
		if !hasMachineCode {
			loader = drivers.PTX
			drivers.PTXOnly = append(drivers.PTXOnly, gpu)
		}
		drivers.Archs[gpu] = max(base, first, loader)
	}
	slices.Sort(drivers.PTXOnly)
	drivers.PTXOnly = slices.Compact(drivers.PTXOnly)
	return drivers, nil
}

// machineCodeDriver reports whether any machine code runs on a GPU, and returns the driver that this code itself needs.
func (c CUDACode) machineCodeDriver(gpu int) (driver int, found bool) {
	for _, image := range c.Images {
		if !image.isMachineCodeFor(gpu) {
			continue
		}
		if image.Variant != "f" {
			return 0, true
		}
		driver, found = familyDriver, true
	}
	return driver, found
}

// Machine code also runs on later minor versions, unless it is specific to its architecture.
func (a CUDAArch) isMachineCodeFor(gpu int) bool {
	isLaterMinor := a.Variant != "a" && gpu/10 == a.Number/10 && gpu > a.Number && !slices.Contains(tegraArchs, gpu)
	return a.Kind == "-real" && (gpu == a.Number || isLaterMinor)
}

// tegraArchs are the GPUs of NVIDIA's embedded chips, to which the promise about minor versions does not extend.
var tegraArchs = []int{53, 62, 72, 87, 101}
