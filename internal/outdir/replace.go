package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
)

// errStays says that the directory itself cannot be renamed or remade, so only its content can be replaced.
var errStays = errors.New("the directory must stay")

// Replace puts a copy of tree in the directory. Where the directory can be renamed that is one step: a reader sees the old
// tree or the new one, never a mix.
func (f Dir) Replace(tree string) error {
	out, err := files.Resolve(f.Path)
	if err != nil {
		return err
	}
	err = f.swap(out, tree)
	if errors.Is(err, errStays) {
		return f.replaceContent(out, tree)
	}
	return err
}

func (f Dir) swap(out, tree string) error {
	old, err := os.Stat(out)
	exists := err == nil
	if exists && !canRename(out, old) {
		return errStays
	}
	// Beside out, since a rename cannot leave its file system.
	scratch, done, err := files.Scratch(out)
	if err != nil {
		return err
	}
	defer done()
	next := filepath.Join(scratch, "tree")
	if err := files.CopyTree(next, os.DirFS(tree)); err != nil {
		return err
	}
	// Again, since the build may have taken hours.
	kept, err := f.inspect()
	if err != nil {
		return err
	}
	if err := copyKept(next, out, kept); err != nil {
		return err
	}
	if exists {
		if err := copyOwnership(next, old); err != nil {
			return fmt.Errorf("%w: %w", errStays, err)
		}
	}
	err = os.Rename(next, out)
	if errors.Is(err, fs.ErrExist) {
		err = exchange(next, out)
	}
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = replaceInTwoSteps(next, out)
	}
	// A bind mount can be on its parent's device, and overlayfs renames no directory of a lower layer.
	if errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EXDEV) {
		return errStays
	}
	return err
}

func canRename(out string, info fs.FileInfo) bool {
	parent, err := os.Stat(filepath.Dir(out))
	if err != nil || checkWritable(filepath.Dir(out)) != nil {
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	isMountPoint := stat.Dev != parent.Sys().(*syscall.Stat_t).Dev || files.Exists(os.DirFS(out), "lost+found")
	return !isMountPoint && int(stat.Uid) == os.Getuid()
}

func copyOwnership(dir string, from fs.FileInfo) error {
	if err := os.Chown(dir, -1, int(from.Sys().(*syscall.Stat_t).Gid)); err != nil {
		return err
	}
	return os.Chmod(dir, from.Mode())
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

// inPlaceName names the scratch directory of replaceContent, which lies inside the output.
const inPlaceName = "new"

// replaceContent moves the old entries out and the new ones in. The manifest leaves last and arrives first, so an
// interrupted replacement leaves only files that a manifest lists, and the next build may replace those.
func (f Dir) replaceContent(out, tree string) error {
	scratch, done, err := files.Scratch(filepath.Join(out, inPlaceName))
	if err != nil {
		return err
	}
	defer done()
	next, old := filepath.Join(scratch, "next"), filepath.Join(scratch, "old")
	if err := files.CopyTree(next, os.DirFS(tree)); err != nil {
		return err
	}
	kept, err := f.inspect()
	if err != nil {
		return err
	}
	leaving, err := topEntries(out)
	if err != nil {
		return err
	}
	arriving, err := topEntries(next)
	if err != nil {
		return err
	}
	leaving = slices.DeleteFunc(leaving, func(name string) bool {
		return files.IsScratch(name, inPlaceName) || slices.Contains(kept, name) && !slices.Contains(arriving, name)
	})
	slices.Reverse(leaving)
	if err := copyKept(next, out, within(leaving, kept)); err != nil {
		return err
	}
	if err := os.Mkdir(old, 0o700); err != nil {
		return err
	}
	if err := moveAll(old, out, leaving); err != nil {
		return err
	}
	if arriving, err = topEntries(next); err != nil {
		return err
	}
	return moveAll(out, next, arriving)
}

// topEntries lists a directory, with the entry that holds the manifest first.
func topEntries(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if _, holdsManifest := files.Within(entry.Name(), manifest.Path); holdsManifest {
			names = slices.Insert(names, 0, entry.Name())
		} else {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// within returns the names that lie in one of the directories.
func within(dirs, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(dirs, func(dir string) bool {
			_, inside := files.Within(dir, name)
			return inside
		})
	})
}

func moveAll(dst, src string, names []string) error {
	for _, name := range names {
		if err := os.Rename(filepath.Join(src, name), filepath.Join(dst, name)); err != nil {
			return err
		}
	}
	return nil
}

// copyKept carries the user's own small files and empty directories over to the new tree.
func copyKept(next, out string, kept []string) error {
	for _, name := range kept {
		info, err := os.Lstat(filepath.Join(out, name))
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = files.CopyTree(filepath.Join(next, name), os.DirFS(filepath.Join(out, name)))
		} else {
			err = files.CopyEntry(filepath.Join(next, name), os.DirFS(out), name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
