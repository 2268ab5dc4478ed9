// Package cache defines the layout of kiln's cache directory. Dagger mounts its volumes at the same paths.
//
// All toolchains and work directories are below Dir.Base, so the relative path from a build directory to any source
// or header is the same on every machine. This lets ccache reuse objects between directories.
package cache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// Variable is the environment variable that sets the cache directory.
const Variable = "KILN_CACHE_DIR"

// Dir is the absolute path of a cache directory.
type Dir string

// Locate returns $KILN_CACHE_DIR, or else kiln's subdirectory of the user's cache directory. It does not create the
// cache directory.
func Locate() (Dir, error) {
	path := os.Getenv(Variable)
	if path == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache directory: %w; set %s", err, Variable)
		}
		path = filepath.Join(home, "kiln")
	}
	path, err := files.Resolve(path)
	if err != nil {
		return "", err
	}
	// ccache would expand a variable in the path of its own directory.
	if strings.Contains(path, "$") {
		return "", fmt.Errorf("the cache directory %q has a $ in its path, which ccache cannot use: "+
			"set %s to another directory", path, Variable)
	}
	dir := Dir(path)
	return dir, dir.prepareBase()
}

// Toolchains returns the directory of installed toolchains.
func (d Dir) Toolchains() string { return filepath.Join(d.Base(), "toolchains") }

// Packages returns the directory of micromamba's downloads.
func (d Dir) Packages() string { return filepath.Join(d.Base(), "packages") }

// Installing returns the path to pass to Locked while micromamba runs. All toolchains share this lock, because they
// share the downloads.
func (d Dir) Installing() string { return filepath.Join(d.Packages(), "install") }

// PythonPackages returns the mount point of the Dagger volume that SGLang's steps use as their Packages directory.
func (d Dir) PythonPackages() string { return filepath.Join(string(d), "python-packages") }

// Git returns the directory that holds one bare repository for each remote.
func (d Dir) Git() string { return filepath.Join(string(d), "git") }

// Ccache returns the directory of compiled objects.
func (d Dir) Ccache() string { return filepath.Join(string(d), "ccache") }

// Receipts returns the directory that holds a record of each built tree. A repeated command uses the record to skip
// the build.
func (d Dir) Receipts() string { return filepath.Join(string(d), "receipts") }

// WorkRoot returns the parent of the work directories.
func (d Dir) WorkRoot() string { return filepath.Join(d.Base(), "work") }

// Work returns the nth work directory.
func (d Dir) Work(n int) string { return filepath.Join(d.WorkRoot(), strconv.Itoa(n)) }

// KeptWork returns where --keep-work leaves the work directory of a build into output, an absolute path.
func (d Dir) KeptWork(output string) string {
	sum := sha256.Sum256([]byte(output))
	return filepath.Join(d.WorkRoot(), fmt.Sprintf("kept-%x", sum[:6]))
}
