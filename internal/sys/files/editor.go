package files

// EditorFiles has ignore patterns for the backups, lock files and directory settings that editors and macOS create.
var EditorFiles = []string{"**/.DS_Store", "**/._*", "**/*~", "**/.#*", "**/#*#", "**/.*.swp"}

var editorFiles, _ = NewIgnore(EditorFiles) // the patterns are valid

// IsEditorFile reports whether the last element of a path matches one of EditorFiles.
func IsEditorFile(name string) bool {
	matched, _ := editorFiles.Match(name) // the patterns are valid
	return matched
}
