// Package outdir puts a finished tree at the user's -o, and never loses anything that was there.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
)

// Check refuses a place that Replace must not or cannot replace. It changes nothing.
func Check(path string) error {
	out, err := files.Resolve(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(out)
	if errors.Is(err, fs.ErrNotExist) {
		return checkWritable(filepath.Dir(out))
	} else if err != nil {
		return err
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is a file: name a folder", path)
	}
	if err := checkOurs(path, out); err != nil {
		return err
	}
	if here, err := files.Resolve("."); err == nil {
		if _, inside := files.Within(out, here); inside {
			return fmt.Errorf("%s is or holds the working folder, which cannot be replaced: name another, such as out", path)
		}
	}
	if parent, err := os.Stat(filepath.Dir(out)); err == nil && device(parent) != device(info) {
		return fmt.Errorf("%s is a mount point, which cannot be replaced: name a folder inside it", path)
	}
	return checkWritable(filepath.Dir(out))
}

// checkOurs accepts a folder that is empty or holds only files that its manifest lists.
func checkOurs(path, out string) error {
	if entries, err := os.ReadDir(out); err != nil || len(entries) == 0 {
		return err
	}
	m, err := manifest.Read(out)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not empty and kiln did not write it: name another folder, or empty it", path)
	} else if err != nil {
		return fmt.Errorf("cannot tell whether kiln wrote %s (%w): name another folder, or empty it", path, err)
	}
	listed := map[string]bool{manifest.Path: true}
	for _, file := range m.Files {
		listed[file.Path] = true
	}
	names, err := files.List(os.DirFS(out))
	for _, name := range names {
		if !listed[name] {
			return fmt.Errorf("%s holds %s, which kiln did not write and would delete: move it away, or name another folder", path, name)
		}
	}
	return err
}

func checkWritable(dir string) error {
	const writable = 2
	err := syscall.Access(dir, writable)
	if errors.Is(err, fs.ErrNotExist) {
		return checkWritable(filepath.Dir(dir))
	} else if err != nil {
		return fmt.Errorf("%s cannot be written (%w): name a folder somewhere else", dir, err)
	}
	return nil
}

func device(info fs.FileInfo) any {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Dev
	}
	return nil
}

// Replace puts a copy of tree at path in one step: a reader sees the old tree or the new one, never a mix.
func Replace(path, tree string) error {
	out, err := files.Resolve(path)
	if err != nil {
		return err
	}
	// Beside out, since a rename cannot leave its file system.
	scratch, done, err := files.Scratch(out)
	if err != nil {
		return err
	}
	defer done()
	next := filepath.Join(scratch, "tree")
	if err := copyTree(next, tree); err != nil {
		return err
	}
	// Again, since the build may have taken hours.
	if err := Check(path); err != nil {
		return err
	}
	if err := os.Rename(next, out); !errors.Is(err, fs.ErrExist) {
		return err
	}
	err = exchange(next, out)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return replaceInTwoSteps(next, out)
	}
	return err
}

// replaceInTwoSteps is for NFS and other file systems that cannot exchange. For a moment there is no tree.
func replaceInTwoSteps(next, out string) error {
	old := filepath.Dir(next) + ".old"
	if err := os.Rename(out, old); err != nil {
		return err
	}
	if err := os.Rename(next, out); err != nil {
		return errors.Join(err, os.Rename(old, out))
	}
	return os.RemoveAll(old)
}

func copyTree(dst, tree string) error {
	fsys := os.DirFS(tree)
	return fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dst, name)
		if entry.IsDir() {
			return errors.Join(os.MkdirAll(path, 0o755), os.Chmod(path, 0o755))
		}
		return files.CopyEntry(path, fsys, name)
	})
}
