package manifest

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/files"
)

const lostAndFound = "lost+found"

// IsBystander reports whether a name is one that git, Finder or a file system leaves in an output directory.
// The name is slash-separated, and relative to the output.
func IsBystander(name string) bool {
	return name == ".gitkeep" || name == ".gitignore" || name == lostAndFound || path.Base(name) == ".DS_Store"
}

// Scan describes every file of a tree but the manifest.
func Scan(tree string) ([]File, error) {
	return scan(tree, func(string, fs.DirEntry) bool { return false })
}

// ScanAgainst is Scan without the bystanders that m does not list. It does not enter lost+found, which only root
// may read.
func ScanAgainst(tree string, m Manifest) ([]File, error) {
	return scan(tree, func(name string, entry fs.DirEntry) bool {
		if entry.IsDir() {
			return name == lostAndFound
		}
		return IsBystander(name) && !slices.ContainsFunc(m.Files, func(file File) bool { return file.Path == name })
	})
}

func scan(tree string, skip func(name string, entry fs.DirEntry) bool) ([]File, error) {
	var list []File
	err := fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && skip(name, entry):
			return fs.SkipDir
		case entry.IsDir() || name == Path || skip(name, entry):
			return nil
		}
		file, err := describe(filepath.Join(tree, name))
		file.Path = name
		list = append(list, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

func describe(path string) (File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return File{}, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		link, err := os.Readlink(path)
		return File{Link: link}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is neither a file nor a link: remove it", path)
	}
	sum, err := files.SHA256(path)
	return File{SHA256: sum, Size: info.Size(), Executable: info.Mode()&0o100 != 0}, err
}
