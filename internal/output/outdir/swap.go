package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"dagger/kiln/internal/sys/files"
)

// errCannotSwap means that the directory itself cannot be renamed or recreated, so only its content can be replaced.
var errCannotSwap = errors.New("the directory cannot be swapped")

// swap prepares the new tree next to out, and then renames the new tree to out.
func (d Dir) swap(out, tree string) error {
	oldInfo, err := os.Stat(out)
	exists := err == nil
	if exists && !canRename(out, oldInfo) {
		return errCannotSwap
	}
	// The scratch directory is next to out, because a rename cannot cross file systems.
	scratch, done, err := files.Scratch(out)
	if err != nil {
		return err
	}
	defer done()
	newTree := filepath.Join(scratch, "tree")
	if err := files.CopyTree(newTree, os.DirFS(tree)); err != nil {
		return err
	}
	// Check the directory again, because the build may have taken hours.
	kept, err := d.inspect()
	if err != nil {
		return err
	}
	if err := copyKept(newTree, out, kept); err != nil {
		return err
	}
	if exists {
		if err := copyGroupAndMode(newTree, oldInfo); err != nil {
			return fmt.Errorf("%w: %w", errCannotSwap, err)
		}
	}
	return renameOver(newTree, out)
}

// canRename reports whether out can be replaced by a new directory that has the same owner.
func canRename(out string, info fs.FileInfo) bool {
	parent := filepath.Dir(out)
	parentInfo, err := os.Stat(parent)
	if err != nil || checkWritable(parent) != nil {
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	parentStat := parentInfo.Sys().(*syscall.Stat_t)
	isMountPoint := stat.Dev != parentStat.Dev || files.Exists(os.DirFS(out), "lost+found")
	return !isMountPoint && int(stat.Uid) == os.Getuid()
}

func copyGroupAndMode(dir string, from fs.FileInfo) error {
	group := int(from.Sys().(*syscall.Stat_t).Gid)
	if err := os.Chown(dir, -1, group); err != nil {
		return err
	}
	return os.Chmod(dir, from.Mode())
}

// renameOver renames newTree to out, even if out is a directory that is not empty. The old tree may end up at newTree.
func renameOver(newTree, out string) error {
	err := os.Rename(newTree, out)
	if errors.Is(err, fs.ErrExist) {
		err = exchange(newTree, out)
	}
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = replaceInTwoSteps(newTree, out)
	}
	// canRename misses two cases: a bind mount on its parent's device, and a directory in a lower layer of overlayfs.
	if errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EXDEV) {
		return errCannotSwap
	}
	return err
}

// replaceInTwoSteps is for NFS and other file systems that cannot exchange two directories atomically. Between the two
// renames, out does not exist.
func replaceInTwoSteps(newTree, out string) error {
	oldTree := filepath.Dir(newTree) + ".old"
	if err := os.Rename(out, oldTree); err != nil {
		return err
	}
	if err := os.Rename(newTree, out); err != nil {
		restoreErr := os.Rename(oldTree, out)
		return errors.Join(err, restoreErr)
	}
	return os.RemoveAll(oldTree)
}
