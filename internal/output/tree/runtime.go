package tree

import (
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// Bundle is a set of the toolchain's shared libraries that a tree can include.
type Bundle struct {
	// Name is the bundle's directory in share/licenses.
	Name string
	// Holds reports whether a library, by its name after -l, belongs to the bundle.
	Holds func(library string) bool
	// Dirs are searched for the libraries. Each file of Licences that exists is copied with the libraries.
	Dirs, Licences []string
	// Shrink, if set, is run on each copy.
	Shrink func(path string) error
}

// IsCUDARuntime reports whether a library is one of the CUDA toolkit's. The driver is not: it has to match
// the machine's kernel module, and the toolkit has only a stub of it.
func IsCUDARuntime(library string) bool { return isCUDA(library) && library != "cuda" }

// IsGCCRuntime reports whether a library is part of GCC's runtime, which a machine may lack or have too old.
func IsGCCRuntime(library string) bool {
	return slices.Contains([]string{"stdc++", "gcc_s", "gomp", "asan", "lsan", "tsan", "ubsan"}, library)
}

// AddTo copies into a tree each of the bundle's libraries that a binary in the tree loads.
func (b Bundle) AddTo(out string) error {
	var queue []string
	for _, pattern := range []string{"bin/*", "lib/*.so", platform.RuntimeDir + "/*"} {
		names, err := fs.Glob(os.DirFS(out), pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			queue = append(queue, filepath.Join(out, name))
		}
	}
	return b.AddFor(out, queue)
}

// AddFor copies into a tree each of the bundle's libraries that the binaries at those paths load.
func (b Bundle) AddFor(out string, queue []string) error {
	for ; len(queue) > 0; queue = queue[1:] {
		needed, err := neededLibraries(queue[0])
		if err != nil {
			return err
		}
		for _, soname := range needed {
			name := filepath.Join(platform.RuntimeDir, soname)
			if !b.Holds(linkName(soname)) || files.Exists(os.DirFS(out), name) {
				continue
			}
			if err := b.copy(soname, out); err != nil {
				return err
			}
			queue = append(slices.Clip(queue), filepath.Join(out, name))
		}
	}
	return nil
}

func (b Bundle) copy(soname, out string) error {
	i := slices.IndexFunc(b.Dirs, func(dir string) bool { return files.Exists(os.DirFS(dir), soname) })
	if i < 0 {
		return fmt.Errorf("%s is in none of %q, so it cannot be bundled: use a locked toolchain", soname, b.Dirs)
	}
	dst := filepath.Join(out, platform.RuntimeDir, soname)
	if err := files.Copy(dst, os.DirFS(b.Dirs[i]), soname); err != nil {
		return err
	}
	for _, licence := range b.Licences {
		dir, name := filepath.Split(licence)
		if !files.Exists(os.DirFS(dir), name) {
			continue
		}
		if err := files.Copy(filepath.Join(out, "share", "licenses", b.Name, name), os.DirFS(dir), name); err != nil {
			return err
		}
	}
	if b.Shrink == nil {
		return nil
	}
	return b.Shrink(dst)
}

func neededLibraries(binary string) ([]string, error) {
	file, err := elf.Open(binary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(binary), err)
	}
	defer file.Close()
	return file.ImportedLibraries()
}
