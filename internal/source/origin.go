// Package source turns a directory, or a repository and a ref, into a private copy that a build may write to.
package source

// Origin identifies the exact source that a build used.
type Origin struct {
	Name string `json:"name"`
	// Repo, Ref and Commit are set for a repository.
	Repo       string   `json:"repo,omitempty"`
	Ref        string   `json:"ref,omitempty"`
	Commit     string   `json:"commit,omitempty"`
	Submodules []Origin `json:"submodules,omitempty"`
	// SHA256 is set for a directory. The hash covers the names, modes and contents of the files that Snapshot copied.
	SHA256 string `json:"sha256,omitempty"`
}

// ShortCommit returns the first digits of the commit hash. For a directory it returns "unknown", which is also what
// the engines report when they are built without git.
func (o Origin) ShortCommit(digits int) string {
	if o.Commit == "" {
		return "unknown"
	}
	return o.Commit[:min(digits, len(o.Commit))]
}
