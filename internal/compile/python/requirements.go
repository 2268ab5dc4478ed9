package python

import (
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// RequirementsFile is the file of an output from which pip installs the output's wheels.
const RequirementsFile = "requirements.txt"

// Requirement pins one version of a project. extra may be empty.
func Requirement(project, extra, version string) string {
	if extra != "" {
		extra = "[" + extra + "]"
	}
	return strings.ReplaceAll(project, "_", "-") + extra + "==" + version
}

// WriteRequirements writes RequirementsFile. pip looks for wheels beside the file, wherever the file is moved.
func WriteRequirements(dir string, lines ...string) error {
	return files.Write(filepath.Join(dir, RequirementsFile), []byte("--find-links .\n"+strings.Join(lines, "\n")+"\n"))
}
