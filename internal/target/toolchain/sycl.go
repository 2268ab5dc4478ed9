package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

// useSYCL replaces GCC with Intel's compilers, which still use GCC's headers, libraries and sysroot.
func (t *Tools) useSYCL(s Spec) error {
	intel := t.Addons[slices.Index(s.Addons, images.SYCL.Name)]
	t.CC = intel.bin("icx")
	t.CXX = intel.bin("icpx")
	t.flags = []string{"--target=" + amd64Triple, "--gcc-toolchain=" + t.Prefix, "--sysroot=" + t.Sysroot}
	t.env = append(t.env, "ONEAPI_ROOT="+intel.Prefix)

	mkl := cmp.Or(s.MKLPath, "/opt/intel/oneapi/mkl/latest")
	if !files.Exists(os.DirFS(mkl), "include/oneapi/mkl.hpp") {
		return fmt.Errorf("SYCL needs oneMKL, which is not in %s: "+
			"install Intel's package intel-oneapi-mkl-devel 2025 (under Dagger, into the --base image), "+
			"or pass its directory with --cmake-args -DMKL_ROOT=DIR", mkl)
	}
	// oneMKL uses TBB for threading. Intel's installers put TBB next to oneMKL.
	systemDirs := []string{mkl, filepath.Join(mkl, "..", "..", "tbb", "latest")}
	t.Roots = append(t.Roots, systemDirs...)
	t.Prefixes = slices.Concat(systemDirs, t.Prefixes)
	return nil
}
