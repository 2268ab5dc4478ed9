package audit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/backend"
)

// nvidiaDriver returns the drivers that the output's CUDA kernels need, for the manifest and for the summary. Both are
// empty if the output has no such kernels.
func (s *subject) nvidiaDriver() (*manifest.NVIDIADriver, string) {
	code := s.cudaCode()
	if len(code.Images) == 0 || !s.promises.Has(backend.CUDA) {
		return nil, ""
	}
	drivers, err := code.Drivers()
	if err != nil {
		return nil, fmt.Sprintf("unknown, as %v: use an NVIDIA driver as new as the toolkit", err)
	}
	recorded := &manifest.NVIDIADriver{Minimum: strconv.Itoa(oldest(drivers)), GPUs: map[string]string{}}
	for arch, driver := range drivers.Archs {
		recorded.GPUs[strconv.Itoa(arch)] = strconv.Itoa(driver)
	}
	if drivers.PTX > 0 {
		recorded.PTX = strconv.Itoa(drivers.PTX)
	}
	return recorded, describeDrivers(drivers)
}

func (s *subject) cudaCode() backend.CUDACode {
	code := backend.CUDACode{Toolkit: s.manifest.Toolchain.CUDARelease()}
	for _, file := range s.binaries() {
		for _, name := range file.GPUCode {
			// The other names are AMD's.
			if image, err := backend.ParseCUDAArch(name); err == nil {
				code.Images = append(code.Images, image)
			}
		}
		code.PTXVersion = later(code.PTXVersion, file.PTXVersion)
		code.Zstd = code.Zstd || file.CUDAZstd
	}
	return code
}

func oldest(drivers backend.CUDADrivers) int {
	return slices.Min(slices.Collect(maps.Values(drivers.Archs)))
}

// describeDrivers gives the oldest driver, and then the GPUs that need a later one.
func describeDrivers(drivers backend.CUDADrivers) string {
	minimum := oldest(drivers)
	phrases := []string{fmt.Sprintf("NVIDIA %d or later", minimum)}
	if len(drivers.PTXOnly) == len(drivers.Archs) {
		return phrases[0] + ", since there is only PTX"
	}
	needing := map[int][]int{}
	for arch, driver := range drivers.Archs {
		if driver > minimum && !slices.Contains(drivers.PTXOnly, arch) {
			needing[driver] = append(needing[driver], arch)
		}
	}
	for _, driver := range slices.Sorted(maps.Keys(needing)) {
		phrases = append(phrases, fmt.Sprintf("%d for %s", driver, listArchs(needing[driver])))
	}
	if drivers.PTX > minimum {
		phrase := fmt.Sprintf("%d for GPUs that have only PTX", drivers.PTX)
		if len(drivers.PTXOnly) > 0 {
			phrase += ", such as " + listArchs(drivers.PTXOnly)
		}
		phrases = append(phrases, phrase)
	}
	return strings.Join(phrases, "; ")
}

func listArchs(archs []int) string {
	var names []string
	for _, arch := range slices.Sorted(slices.Values(archs)) {
		names = append(names, fmt.Sprint("sm_", arch))
	}
	return strings.Join(names, ", ")
}
