package request

import (
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/target"
)

// normalized respells the values that kiln chooses from a list, so that their letter case does not matter.
func (o Options) normalized() Options {
	for _, value := range []*string{&o.CPU, &o.Platform, &o.Toolchain, &o.Profile, &o.CUDARuntime} {
		*value = strings.ToLower(*value)
	}
	for _, list := range []*[]string{&o.Backends, &o.Engines, &o.CUDAOptions, &o.Waive, &o.Pythons} {
		*list = items([]string{strings.ToLower(strings.Join(*list, ","))})
	}
	o.CPU = strings.Replace(o.CPU, "avx-512", "avx512", 1)
	for _, vendors := range target.LockedBLAS {
		for vendor := range vendors {
			if strings.EqualFold(vendor, o.BLASVendor) {
				o.BLASVendor = vendor
			}
		}
	}
	for _, cuda := range images.CUDA {
		if strings.Contains(o.CUDAVersion, ".") && strings.HasPrefix(o.CUDAVersion+".", cudaRelease(cuda)+".") {
			o.CUDAVersion = cuda.CUDAVersion
		}
	}
	return o
}

// cudaRelease is the major and minor version of a locked toolkit, such as 12.9.
func cudaRelease(cuda images.Toolchain) string { return cuda.Lock().Package("cuda-version").Version }
