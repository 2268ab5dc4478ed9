package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
)

// useSYCL puts Intel's compilers in the place of GCC, whose headers, libraries and sysroot they use.
func (t *Tools) useSYCL(s Spec) error {
	intel := t.Addons[slices.Index(s.Addons, images.SYCL.Name)]
	t.CC, t.CXX = intel.bin("icx"), intel.bin("icpx")
	t.flags = []string{"--target=" + amd64Triple, "--gcc-toolchain=" + t.Prefix, "--sysroot=" + t.Sysroot}
	t.env = append(t.env, "ONEAPI_ROOT="+intel.Prefix)

	mkl := cmp.Or(s.MKLPath, "/opt/intel/oneapi/mkl/latest")
	if !files.Exists(os.DirFS(mkl), "include/oneapi/mkl.hpp") {
		return fmt.Errorf("SYCL needs oneMKL, which is not in %s: install Intel's package intel-oneapi-mkl-devel 2025, "+
			"under Dagger into the --base, or name its directory with --cmake-args -DMKL_ROOT=DIR", mkl)
	}
	// Intel's installers put TBB, which oneMKL threads with, beside it.
	machines := []string{mkl, filepath.Join(mkl, "..", "..", "tbb", "latest")}
	t.Roots, t.Prefixes = append(t.Roots, machines...), append(machines, t.Prefixes...)
	return nil
}
