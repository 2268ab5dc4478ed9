package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

// checkContent checks that replacing out loses none of the user's work, and returns the user's entries that must be
// kept. Every other file must be one that out's manifest lists, and must be unchanged unless d.Force is set.
func (d Dir) checkContent(out string) (kept []string, err error) {
	check := newContentCheck(d, out)
	if err := filepath.WalkDir(out, check.visit); err != nil {
		return nil, err
	}
	if len(check.edited) > 0 {
		return nil, fmt.Errorf("%s has edits since kiln wrote it, in %s: "+
			"save them and add --force, or name another directory", d.Path, firstFew(check.edited))
	}
	return check.kept, nil
}

// contentCheck compares an output directory with the manifest inside that directory.
type contentCheck struct {
	dir Dir
	// out is the resolved path of dir.
	out         string
	manifestErr error
	// listed has the manifest's files by path, and the manifest itself.
	listed map[string]manifest.File
	// listedDirs has every directory that contains a listed file, at any depth.
	listedDirs map[string]bool

	kept   []string
	edited []string
}

func newContentCheck(dir Dir, out string) *contentCheck {
	previous, err := manifest.Read(out)
	check := &contentCheck{
		dir:         dir,
		out:         out,
		manifestErr: err,
		listed:      map[string]manifest.File{},
		listedDirs:  map[string]bool{},
	}
	for _, file := range append(previous.Files, manifest.File{Path: manifest.Path}) {
		check.listed[file.Path] = file
		for parent := filepath.Dir(file.Path); !check.listedDirs[parent]; parent = filepath.Dir(parent) {
			check.listedDirs[parent] = true
		}
	}
	return check
}

func (c *contentCheck) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	name, _ := files.Within(c.out, path)
	_, isListed := c.listed[name]
	switch {
	case entry.IsDir() && files.IsScratch(name, inPlaceScratchName):
		return fs.SkipDir
	case !isListed && manifest.IsIgnored(name):
		c.kept = append(c.kept, name)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	case entry.IsDir():
		if name != "." && !isListed && !c.listedDirs[name] {
			c.kept = append(c.kept, name)
		}
		return checkWritable(path)
	default:
		return c.visitFile(path, name, entry)
	}
}

func (c *contentCheck) visitFile(path, name string, entry fs.DirEntry) error {
	recorded, isListed := c.listed[name]
	switch {
	case errors.Is(c.manifestErr, fs.ErrNotExist):
		return fmt.Errorf("%s is not empty and kiln did not write it: name another directory, or empty it", c.dir.Path)
	case c.manifestErr != nil:
		return fmt.Errorf("cannot tell whether kiln wrote %s (%w): name another directory, or empty it",
			c.dir.Path, c.manifestErr)
	case !isListed:
		return fmt.Errorf("%s holds %s, which kiln did not write and would delete: "+
			"move it away, or name another directory", c.dir.Path, name)
	}
	// The manifest does not record its own hash.
	if name != manifest.Path && !c.dir.Force && !isUnchanged(path, entry, recorded) {
		c.edited = append(c.edited, name)
	}
	return nil
}

// isUnchanged ignores the file's mode, because resetting a mode loses none of the user's work.
func isUnchanged(path string, entry fs.DirEntry, recorded manifest.File) bool {
	if !entry.Type().IsRegular() {
		link, err := os.Readlink(path)
		return err == nil && link == recorded.Link
	}
	sum, err := files.SHA256(path)
	return err == nil && sum == recorded.SHA256
}

func firstFew(names []string) string {
	const limit = 10
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
