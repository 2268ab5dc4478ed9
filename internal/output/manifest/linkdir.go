package manifest

import (
	"path"
	"slices"
)

// LinkDir is where a tree's pkg-config files look for libraries before they look in lib/.
const LinkDir = "lib/link"

// IsOptionalLink reports whether a tree links the same without the file, unless lib/ has an earlier tree's files.
func (f File) IsOptionalLink() bool { return f.Link != "" && path.Dir(f.Path) == LinkDir }

// restoreOptionalLinks reports each optional link as intact if it is missing or has become a copy of its target, as
// happens in a CI artifact. The result has the files that the manifest lists first, in its order.
func restoreOptionalLinks(found, recorded []File) []File {
	byPath := map[string]File{}
	for _, file := range found {
		byPath[file.Path] = file
	}
	var restored []File
	for _, want := range recorded {
		file, exists := byPath[want.Path]
		if want.IsOptionalLink() {
			target, hasTarget := byPath[path.Join("lib", path.Base(want.Path))]
			if hasTarget && (!exists || file.Link == "" && file.SHA256 == target.SHA256) {
				file, exists = want, true
			}
		}
		if exists {
			restored = append(restored, file)
		}
	}
	isRecorded := map[string]bool{}
	for _, want := range recorded {
		isRecorded[want.Path] = true
	}
	return append(restored, slices.DeleteFunc(found, func(file File) bool { return isRecorded[file.Path] })...)
}
