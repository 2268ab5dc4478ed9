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
	"dagger/kiln/internal/sys/files"
)

// Licences returns the directory with the licence files of the named package. Some packages have no licence files.
func (p Packages) Licences(name string) string {
	return filepath.Join(p.Prefix, "share", "kiln-licences", name)
}

// copyLicences copies the licence files from the package cache into the prefix. The package cache may be unavailable
// later, when an output bundles a package's library.
func (p Packages) copyLicences() error {
	for _, pkg := range p.Lock.Packages {
		record, err := files.ReadJSON[struct {
			Dir string `json:"extracted_package_dir"`
		}](recordPath(p.Prefix, pkg))
		if err != nil {
			return err
		}
		// GCC's packages use share/licenses.
		for _, dir := range []string{"info/licenses", "share/licenses"} {
			err := files.CopyAll(p.Licences(pkg.Name), os.DirFS(filepath.Join(record.Dir, dir)))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// Owner returns the package that installed a file. file is an absolute path, and symbolic links are followed.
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
	for _, pkg := range p.Lock.Packages {
		record, err := files.ReadJSON[struct{ Files []string }](recordPath(prefix, pkg))
		if err != nil {
			return owner, false, err
		}
		if slices.Contains(record.Files, name) {
			return pkg, true, nil
		}
	}
	return owner, false, nil
}

// GNULicence is a licence of the Free Software Foundation. conda-forge's packages of GCC's libraries include only the
// GCC Runtime Library Exception. They include neither the GPL itself nor libquadmath's LGPL.
type GNULicence struct {
	// File is the file name for the licence text. title matches the start of the text.
	File  string
	title *regexp.Regexp
}

// The licences of GCC's libraries.
var (
	GPL3   = GNULicence{"GPL-3.0.txt", regexp.MustCompile(`^\s*GNU GENERAL PUBLIC LICENSE\s+Version 3,`)}
	LGPL21 = GNULicence{"LGPL-2.1.txt", regexp.MustCompile(`^\s*GNU LESSER GENERAL PUBLIC LICENSE\s+Version 2\.1,`)}
)

// Text searches the licence files of the packages in sets, and returns the text of this licence.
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
	return nil, fmt.Errorf("no package of the build has the text of %s, which a bundled GCC library needs: "+
		"build with kiln's built-in locks", l.File)
}
