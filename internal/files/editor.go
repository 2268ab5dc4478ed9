package files

import (
	"path"
	"slices"
	"strings"
)

// EditorFiles has patterns for the backups, locks and directory settings that editors and macOS leave beside files.
var EditorFiles = []string{"**/.DS_Store", "**/._*", "**/*~", "**/.#*", "**/#*#", "**/.*.swp"}

// IsEditorFile reports whether a path matches one of EditorFiles.
func IsEditorFile(name string) bool {
	return slices.ContainsFunc(EditorFiles, func(pattern string) bool {
		match, _ := path.Match(strings.TrimPrefix(pattern, "**/"), path.Base(name)) // the patterns are valid
		return match
	})
}
