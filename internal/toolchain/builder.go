package toolchain

import (
	"bytes"
	"errors"
	"path/filepath"

	"dagger/kiln/internal/files"
)

// builderPrograms is the directory of images.BuilderGCC that goes on PATH. It has only the compilers, since bin/ has
// binary utilities that CMake could take for the target's.
const builderPrograms = "builder"

// addBuilderCompilers gives the compilers the names under which projects look for the builder's own.
func (p Packages) addBuilderCompilers() error {
	var errs []error
	for _, name := range []string{"gcc", "g++", "cc", "c++"} {
		script := bytes.NewReader(p.extra("builder-cc.sh"))
		errs = append(errs, files.Create(filepath.Join(p.Prefix, builderPrograms, name), script, 0o755))
	}
	return errors.Join(errs...)
}
