package llama

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// Later versions of subprocess.h do the same. Before glibc 2.29, only a child with its own working directory fails.
const subprocessPrelude = `// Added by kiln: glibc has this function from 2.29.
#include <errno.h>
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 29
#define posix_spawn_file_actions_addchdir_np(actions, directory) ENOSYS
#endif
#line 1
`

// patchSubprocess makes the vendored subprocess.h compile against the locked toolchains' glibc.
func patchSubprocess(dir string, _ spec.Settings) error {
	path := filepath.Join(dir, "vendor", "sheredom", "subprocess.h")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte("addchdir_np")) || bytes.Contains(text, []byte("SUBPROCESS_HAVE_CWD")) {
		return nil
	}
	return files.Replace(path, append([]byte(subprocessPrelude), text...))
}
