// Package outdir puts a finished tree at the user's -o, and never loses anything that was there.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
)

// Dir is the user's -o.
type Dir struct {
	Path string
	// Force allows the files of an earlier output to be replaced after the user has edited them.
	Force bool
}

// Check refuses a place that Replace must not or cannot replace. It changes nothing.
func (f Dir) Check() error {
	_, err := f.inspect()
	return err
}

// inspect returns the user's entries in the directory that must stay.
func (f Dir) inspect() (kept []string, err error) {
	out, err := files.Resolve(f.Path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be a directory (%w): name another", f.Path, err)
	}
	info, err := os.Stat(out)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, checkWritable(filepath.Dir(out))
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file: name a directory", f.Path)
	}
	kept, err = f.checkContent(out)
	if err != nil {
		return nil, err
	}
	if here, err := files.Resolve("."); err == nil {
		if _, inside := files.Within(out, here); inside {
			return nil, fmt.Errorf("%s is or holds the working directory, which cannot be replaced: "+
				"name another, such as out", f.Path)
		}
	}
	return kept, nil
}

// checkContent accepts a directory that holds only bystanders, and files as its manifest lists them.
func (f Dir) checkContent(out string) (kept []string, err error) {
	m, manifestErr := manifest.Read(out)
	listed, parents := map[string]manifest.File{}, map[string]bool{}
	for _, file := range append(m.Files, manifest.File{Path: manifest.Path}) {
		listed[file.Path] = file
		for parent := filepath.Dir(file.Path); !parents[parent]; parent = filepath.Dir(parent) {
			parents[parent] = true
		}
	}
	var edited []string
	err = filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := files.Within(out, path)
		recorded, isListed := listed[name]
		switch {
		case files.IsScratch(name, inPlaceName) && entry.IsDir():
			return fs.SkipDir
		case !isListed && manifest.IsBystander(name):
			kept = append(kept, name)
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
			if name != "." && !isListed && !parents[name] {
				kept = append(kept, name)
			}
			return checkWritable(path)
		case errors.Is(manifestErr, fs.ErrNotExist):
			return fmt.Errorf("%s is not empty and kiln did not write it: name another directory, or empty it", f.Path)
		case manifestErr != nil:
			return fmt.Errorf("cannot tell whether kiln wrote %s (%w): name another directory, or empty it", f.Path, manifestErr)
		case name == manifest.Path:
		case !isListed:
			return fmt.Errorf("%s holds %s, which kiln did not write and would delete: move it away, or name another directory",
				f.Path, name)
		case !f.Force && !isUnchanged(path, entry, recorded):
			edited = append(edited, name)
		}
		return nil
	})
	if err == nil && len(edited) > 0 {
		err = fmt.Errorf("%s has edits since kiln wrote it, in %s: save them and add --force, or name another directory",
			f.Path, firstFew(edited))
	}
	return kept, err
}

// isUnchanged ignores the mode, in which nobody's work is lost.
func isUnchanged(path string, entry fs.DirEntry, recorded manifest.File) bool {
	if !entry.Type().IsRegular() {
		link, err := os.Readlink(path)
		return err == nil && link == recorded.Link
	}
	sum, err := files.SHA256(path)
	return err == nil && sum == recorded.SHA256
}

func firstFew(names []string) string {
	const most = 10
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// checkWritable checks a directory, or its nearest parent that exists.
func checkWritable(dir string) error {
	const writeAndSearch = 3
	err := syscall.Access(dir, writeAndSearch)
	if errors.Is(err, fs.ErrNotExist) {
		return checkWritable(filepath.Dir(dir))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written (%w): change its owner or its mode, or name another directory", dir, err)
	}
	return nil
}
