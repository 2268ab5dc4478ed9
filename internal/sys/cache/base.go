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

	"dagger/kiln/internal/sys/files"
)

// unsafeCharacters must not appear in a toolchain's path, because GCC's specs file, nvcc and shebang lines use that
// path without quoting.
const unsafeCharacters = " \t\n\"'`\\;:,=#%&|<>()[]{}*?"

// Base returns the parent of the toolchains, their downloads and the work directories. This is the cache directory
// itself, unless its path has characters that break compilers. In that case Base is a directory in /var/tmp. A
// symbolic link to the cache would not help, because GCC resolves its own path.
func (d Dir) Base() string {
	if !strings.ContainsAny(string(d), unsafeCharacters) {
		return string(d)
	}
	return filepath.Join(privateDir(), fmt.Sprintf("%.6x", sha256.Sum256([]byte(d))))
}

// privateDir returns this user's directory in /var/tmp. Unlike /tmp, /var/tmp is on disk and survives a reboot.
func privateDir() string {
	const shared = "/var/tmp"
	resolved, err := files.Resolve(shared)
	if err != nil {
		resolved = shared // prepareBase reports the error
	}
	return filepath.Join(resolved, fmt.Sprint("kiln-", os.Getuid()))
}

// prepareBase creates privateDir if Base is outside the cache directory. If privateDir exists, prepareBase checks that
// no other user can put compilers there.
func (d Dir) prepareBase() error {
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
