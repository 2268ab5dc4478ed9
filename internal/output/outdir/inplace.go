package outdir

import (
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

// inPlaceScratchName is the target name for replaceInPlace's scratch directory, which is inside the output directory.
const inPlaceScratchName = "new"

// replaceInPlace moves the old entries out of the directory, and then moves the new entries in. The old manifest
// leaves last and the new manifest arrives first. So an interrupted replacement leaves only files that a manifest
// lists, and the next build is allowed to replace those files.
func (d Dir) replaceInPlace(out, tree string) error {
	scratch, done, err := files.Scratch(filepath.Join(out, inPlaceScratchName))
	if err != nil {
		return err
	}
	defer done()
	newTree := filepath.Join(scratch, "next")
	if err := files.CopyTree(newTree, os.DirFS(tree)); err != nil {
		return err
	}
	kept, err := d.inspect()
	if err != nil {
		return err
	}
	outgoing, err := outgoingEntries(out, newTree, kept)
	if err != nil {
		return err
	}
	if err := copyKept(newTree, out, namesWithin(outgoing, kept)); err != nil {
		return err
	}
	incoming, err := topEntries(newTree)
	if err != nil {
		return err
	}
	oldTree := filepath.Join(scratch, "old")
	if err := os.Mkdir(oldTree, 0o700); err != nil {
		return err
	}
	if err := moveAll(oldTree, out, outgoing); err != nil {
		return err
	}
	return moveAll(out, newTree, incoming)
}

// outgoingEntries lists the top-level entries to move away from out, with the manifest's directory last. A kept entry
// stays where it is, unless the new tree has an entry with the same name.
func outgoingEntries(out, newTree string, kept []string) ([]string, error) {
	existing, err := topEntries(out)
	if err != nil {
		return nil, err
	}
	incoming, err := topEntries(newTree)
	if err != nil {
		return nil, err
	}
	var outgoing []string
	for _, name := range slices.Backward(existing) {
		stays := slices.Contains(kept, name) && !slices.Contains(incoming, name)
		if !stays && !files.IsScratch(name, inPlaceScratchName) {
			outgoing = append(outgoing, name)
		}
	}
	return outgoing, nil
}

// topEntries lists a directory, with the entry that contains the manifest first.
func topEntries(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		_, containsManifest := files.Within(entry.Name(), manifest.Path)
		if containsManifest {
			names = slices.Insert(names, 0, entry.Name())
		} else {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// namesWithin returns the names that equal one of dirs, or are inside one of dirs.
func namesWithin(dirs, names []string) []string {
	var found []string
	for _, name := range names {
		containsName := func(dir string) bool {
			_, inside := files.Within(dir, name)
			return inside
		}
		if slices.ContainsFunc(dirs, containsName) {
			found = append(found, name)
		}
	}
	return found
}

func moveAll(dst, src string, names []string) error {
	for _, name := range names {
		if err := os.Rename(filepath.Join(src, name), filepath.Join(dst, name)); err != nil {
			return err
		}
	}
	return nil
}
