package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"dagger/kiln/internal/files"
)

// GCC's specs file, nvcc and the first lines of scripts pass a toolchain's path on unquoted.
const unquotable = " \t\n\"'`\\;:,=#%&|<>()[]{}*?"

// Base is the parent of the toolchains, their downloads and the work directories. It is the cache directory itself, unless
// that has a path in which compilers cannot be installed. A link would not help, since GCC resolves its own path.
func (d Dir) Base() string {
	if !strings.ContainsAny(string(d), unquotable) {
		return string(d)
	}
	return filepath.Join(privateDir(), fmt.Sprintf("%.6x", sha256.Sum256([]byte(d))))
}

// privateDir is in /var/tmp, which unlike /tmp is on disk and outlasts a reboot.
func privateDir() string {
	const shared = "/var/tmp"
	resolved, err := files.Resolve(shared)
	if err != nil {
		resolved = shared // checkBase reports the error
	}
	return filepath.Join(resolved, fmt.Sprint("kiln-", os.Getuid()))
}

// checkBase makes the directory for a Base outside the cache. No other user may be able to put compilers there.
func (d Dir) checkBase() error {
	if d.Base() == string(d) {
		return nil
	}
	dir := privateDir()
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		err = checkPrivate(dir)
	}
	if err != nil {
		return fmt.Errorf("compilers cannot be installed in %q, nor in %s (%w): "+
			"set %s to a path with no spaces or shell punctuation", d, dir, err, Variable)
	}
	return nil
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if !info.IsDir() || owner != os.Getuid() || info.Mode().Perm()&0o022 != 0 {
		return errors.New("another user can write there")
	}
	return nil
}
