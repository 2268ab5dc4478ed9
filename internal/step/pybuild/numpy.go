package pybuild

import (
	"context"
	"os"

	"dagger/kiln/internal/sys/files"
)

// numPyForMacOS pairs each line of _numpyconfig.h that differs between Linux x86-64 and macOS arm64 with the line for
// macOS. NumPy's other headers are the same on both.
var numPyForMacOS = []string{
	"#define NPY_HAVE_ENDIAN_H 1\n", "",
	"#define NPY_SIZEOF_LONGDOUBLE 16\n", "#define NPY_SIZEOF_LONGDOUBLE 8\n",
	"#define NPY_SIZEOF_COMPLEX_LONGDOUBLE 32\n", "#define NPY_SIZEOF_COMPLEX_LONGDOUBLE 16\n",
}

// numPyHeaders returns the directory of NumPy's headers. A cross build gets a copy that describes the target.
func (b *builder) numPyHeaders(ctx context.Context) (string, error) {
	installed, err := b.venv.Print(ctx, "numpy", "numpy.get_include()")
	if err != nil || !b.IsCross() {
		return installed, err
	}
	if err := files.CopyAll(b.in("numpy"), os.DirFS(installed)); err != nil {
		return "", err
	}
	return b.in("numpy"), replaceIn(b.in("numpy", "numpy", "_numpyconfig.h"), numPyForMacOS)
}
