package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
)

// Licences is the directory with the licence files of one of the packages. Not every package has any.
func (p Packages) Licences(name string) string {
	return filepath.Join(p.Prefix, "share", "kiln-licences", name)
}

// keepLicences copies them out of the package cache, which is not at hand when an output takes a package's library.
func (p Packages) keepLicences() error {
	for _, one := range p.Lock.Packages {
		record, err := files.ReadJSON[struct {
			Dir string `json:"extracted_package_dir"`
		}](filepath.Join(p.Prefix, "conda-meta", one.File()+".json"))
		if err != nil {
			return err
		}
		// GCC's packages use the second.
		for _, dir := range []string{"info/licenses", "share/licenses"} {
			err := files.CopyAll(p.Licences(one.Name), os.DirFS(filepath.Join(record.Dir, dir)))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// Owner returns the package that installed a file, which is given by its absolute path. Links are followed.
func (p Packages) Owner(file string) (owner images.Package, found bool, err error) {
	prefix, err := filepath.EvalSymlinks(p.Prefix)
	if err != nil {
		return owner, false, err
	}
	file, err = filepath.EvalSymlinks(file)
	if err != nil {
		return owner, false, err
	}
	name, _ := files.Within(prefix, file)
	for _, one := range p.Lock.Packages {
		record, err := files.ReadJSON[struct{ Files []string }](filepath.Join(prefix, "conda-meta", one.File()+".json"))
		if err != nil {
			return owner, false, err
		}
		if slices.Contains(record.Files, name) {
			return one, true, nil
		}
	}
	return owner, false, nil
}

// GNULicence is one of the Free Software Foundation's. conda-forge's packages of GCC's libraries have only the
// exception to the GPL, and neither that licence itself nor libquadmath's.
type GNULicence struct {
	// File is what to call its text, and title is how the text starts.
	File  string
	title *regexp.Regexp
}

// The licences of GCC's libraries.
var (
	GPL3   = GNULicence{"GPL-3.0.txt", regexp.MustCompile(`^\s*GNU GENERAL PUBLIC LICENSE\s+Version 3,`)}
	LGPL21 = GNULicence{"LGPL-2.1.txt", regexp.MustCompile(`^\s*GNU LESSER GENERAL PUBLIC LICENSE\s+Version 2\.1,`)}
)

// Text finds the licence among those of the packages in sets.
func (l GNULicence) Text(sets []Packages) ([]byte, error) {
	for _, set := range sets {
		fsys := os.DirFS(set.Licences(""))
		names, err := files.List(fsys)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, name := range names {
			text, err := fs.ReadFile(fsys, name)
			if err == nil && l.title.Match(text) {
				return text, nil
			}
		}
	}
	return nil, fmt.Errorf("no package of the build has the text of %s, which a bundled library of GCC's needs: "+
		"build with kiln's own locks", l.File)
}
