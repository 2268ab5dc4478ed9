package outdir

import (
	"errors"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// Replace replaces the directory's content with a copy of tree. If the directory can be renamed, the replacement is
// atomic: a reader sees either the old tree or the new tree, never a mix.
func (d Dir) Replace(tree string) error {
	out, err := files.Resolve(d.Path)
	if err != nil {
		return err
	}
	err = d.swap(out, tree)
	if errors.Is(err, errCannotSwap) {
		return d.replaceInPlace(out, tree)
	}
	return err
}

// copyKept copies the user's entries, which are small files and empty directories, from out into the new tree.
func copyKept(newTree, out string, kept []string) error {
	for _, name := range kept {
		from := filepath.Join(out, name)
		to := filepath.Join(newTree, name)
		info, err := os.Lstat(from)
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = files.CopyTree(to, os.DirFS(from))
		} else {
			err = files.CopyEntry(to, os.DirFS(out), name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
