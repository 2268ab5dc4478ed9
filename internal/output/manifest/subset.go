package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/sys/files"
)

// SubsetPath is the place of a Subset in a package that has only some of a tree's files.
const SubsetPath = "share/kiln/subset.json"

// SubsetFormat is the version of a Subset's layout. Format 1 is the same without Renamed.
const SubsetFormat = 2

// Subset says how a package differs from its tree. The package keeps the tree's whole manifest, so that the manifest
// still has every hash, and can still be reproduced.
type Subset struct {
	Format int `json:"format"`
	// LeftOut lists paths of the manifest.
	LeftOut []string `json:"leftOut"`
	// Copies maps each symbolic link that became a file to the file that it was a link to.
	Copies map[string]string `json:"copies,omitempty"`
	// Renamed maps paths of libraries to their paths in a wheel, whose binaries also have the new names.
	Renamed map[string]string `json:"renamed,omitempty"`
}

// Encode returns the file's content.
func (s Subset) Encode() []byte {
	s.Format, s.LeftOut = SubsetFormat, slices.Sorted(slices.Values(s.LeftOut))
	text, _ := json.MarshalIndent(s, "", "  ") // strings always encode
	return append(text, '\n')
}

// Narrow returns the manifest with the files that dir should have, and whether dir is a subset of its tree.
func Narrow(ctx context.Context, dir string, m Manifest) (Manifest, bool, error) {
	subset, err := ReadSubset(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return m, false, nil
	}
	if err != nil {
		return m, false, fmt.Errorf("%s: %w", SubsetPath, err)
	}
	byPath, isLeftOut := map[string]File{}, map[string]bool{}
	for _, file := range m.Files {
		byPath[file.Path] = file
	}
	for _, file := range m.Files {
		isLeftOut[file.Path] = file.IsOptionalLink() // no package has these
	}
	for _, name := range subset.LeftOut {
		// The archive of debug information may have been unpacked over the package.
		_, err := fs.Lstat(os.DirFS(dir), name)
		isLeftOut[name] = err != nil
	}
	itself, err := describe(ctx, filepath.Join(dir, SubsetPath))
	itself.Path = SubsetPath
	kept := []File{itself}
	for _, file := range m.Files {
		if original, isCopy := byPath[subset.Copies[file.Path]]; isCopy {
			original.Path = file.Path
			file = original
		}
		if !isLeftOut[file.Path] {
			kept = append(kept, file)
		}
	}
	m.Files = kept
	return m, true, err
}

// ReadSubset reads the Subset of the package in dir.
func ReadSubset(dir string) (Subset, error) {
	var subset Subset
	in, err := os.Open(filepath.Join(dir, SubsetPath))
	if err != nil {
		return subset, err
	}
	defer in.Close()
	if err := json.NewDecoder(io.LimitReader(files.DecodeText(in), MaxSize)).Decode(&subset); err != nil {
		return Subset{}, fmt.Errorf("it is cut off or damaged (%w): get the package again", err)
	}
	if subset.Format < 1 || subset.Format > SubsetFormat {
		return Subset{}, fmt.Errorf("it has format %d, and this kiln reads up to %d: upgrade kiln",
			subset.Format, SubsetFormat)
	}
	return subset, nil
}
