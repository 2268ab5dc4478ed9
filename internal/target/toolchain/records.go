package toolchain

import (
	"fmt"
	"path"
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

// packagePaths is conda's list of a package's files, in info/paths.json and in the records of conda-meta.
type packagePaths struct {
	Paths []packagePath `json:"paths"`
}

type packagePath struct {
	Name string `json:"_path"`
	Type string `json:"path_type"`
	// Size is the size of the file in the package's archive.
	Size int64 `json:"size_in_bytes"`
	// InstalledSHA256 is the file's hash after micromamba has replaced the prefix placeholder in the file.
	InstalledSHA256 string `json:"sha256_in_prefix"`
}

// recordPath returns the path of micromamba's record of an installed package.
func recordPath(prefix string, pkg images.Package) string {
	return filepath.Join(prefix, "conda-meta", pkg.File()+".json")
}

// checkRecords checks an install for damage against micromamba's records. It is for installs by kiln's first release,
// whose marker file is empty and so has no inventory.
func (p Packages) checkRecords() error {
	for _, name := range p.added() {
		if err := p.checkNotEmpty(name); err != nil {
			return err
		}
	}
	return checkEach(p.Lock.Packages, p.checkRecord)
}

func (p Packages) checkRecord(pkg images.Package) error {
	record, err := files.ReadJSON[struct {
		Files packagePaths `json:"paths_data"`
	}](recordPath(p.Prefix, pkg))
	if err != nil {
		return err
	}
	for _, file := range record.Files.Paths {
		if err := p.checkRecorded(file); err != nil {
			return err
		}
	}
	return nil
}

func (p Packages) checkRecorded(file packagePath) error {
	if isBytecode(file.Name) {
		return nil
	}
	size, err := sizeOf(p.Prefix, file.Name)
	if err != nil || file.Type == "softlink" || size >= file.Size {
		return err
	}
	// An undamaged text file is also shorter than in the archive if the prefix is shorter than the placeholder that it
	// replaced. The hash distinguishes that case from truncation, unless kiln has edited the file.
	edited, _ := path.Match(gccSpecs, file.Name) // the pattern is valid
	if edited {
		return p.checkNotEmpty(file.Name)
	}
	sum, err := files.SHA256(filepath.Join(p.Prefix, file.Name))
	if err != nil {
		return err
	}
	if sum != file.InstalledSHA256 {
		return fmt.Errorf("%s is cut short", file.Name)
	}
	return nil
}

func (p Packages) checkNotEmpty(name string) error {
	size, err := sizeOf(p.Prefix, name)
	if err == nil && size == 0 {
		return fmt.Errorf("%s is empty", name)
	}
	return err
}
