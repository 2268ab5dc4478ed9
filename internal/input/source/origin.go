// Package source turns a directory, or a repository and a ref, into a private copy that a build may write to.
package source

import (
	"regexp"
	"strings"

	"dagger/kiln/internal/output/manifest"
)

// Origin identifies the exact source that a build used.
type Origin struct {
	Name string `json:"name"`
	// Repo, Ref and Commit are set for a repository.
	Repo   string `json:"repo,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	// RecordedAs is the relative path by which the user named a repository on this machine. A manifest has it in place
	// of Repo, which depends on the builder's directory.
	RecordedAs string `json:"recordedAs,omitempty"`
	// Tags lists those of the commit's tags that name a version.
	Tags       []string `json:"tags,omitempty"`
	Submodules []Origin `json:"submodules,omitempty"`
	// SHA256 is set for a directory. The hash covers the names, modes and contents of the files that Snapshot copied.
	SHA256 string `json:"sha256,omitempty"`
	// WebUI is such a hash of the user's web UI, if one was added to the source.
	WebUI string `json:"webUI,omitempty"`
	// Patches were applied in this order, after the source was hashed.
	Patches []manifest.Patch `json:"patches,omitempty"`
}

// ShortCommit returns the first digits of the commit hash. For a directory it returns "unknown", which is also what
// the engines report when they are built without git.
func (o Origin) ShortCommit(digits int) string {
	if o.Commit == "" {
		return "unknown"
	}
	return o.Commit[:min(digits, len(o.Commit))]
}

// Tag returns the first name of the commit that matches the pattern, or "". The ref comes before the other tags.
func (o Origin) Tag(pattern *regexp.Regexp) string {
	for _, name := range append([]string{strings.TrimPrefix(o.Ref, tagsPrefix)}, o.Tags...) {
		if pattern.MatchString(name) {
			return name
		}
	}
	return ""
}
