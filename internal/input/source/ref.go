package source

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// invalidRef matches the names that `git check-ref-format` rejects. It also matches a leading dash or plus, which
	// git would read as an option or as a forced update.
	invalidRef = regexp.MustCompile(`^[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|[/.]$|\.lock$`)

	pullRequestRef  = regexp.MustCompile(`^pull/\d+$`)
	pullRequestPage = regexp.MustCompile(`[^/]/[^/]+/pull/(\d+)(/(files|commits|checks|changes)?)?([#?].*)?$`)
	// pullRequestNumber matches names such as #12 and pr-12. These are also valid branch names, so the user gets a
	// hint only when the lookup fails.
	pullRequestNumber = regexp.MustCompile(`(?i)^(?:#|pr[/#-]?)?(\d{1,6})$`)
)

// ParseRef validates a tag, branch, commit or pull request, and expands pull/N to pull/N/head.
func ParseRef(ref string) (string, error) {
	const remedy = "give a tag, a branch, a commit or pull/N/head"
	switch {
	case strings.HasPrefix(ref, "-"):
		return "", fmt.Errorf("%q looks like an option: %s", ref, remedy)
	case strings.Contains(ref, "://") && pullRequestPage.MatchString(ref):
		return "", fmt.Errorf("%q is a pull request's page: give pull/%s/head, and the repository with its own flag",
			MaskLogins(ref), pullRequestPage.FindStringSubmatch(ref)[1])
	case strings.Contains(ref, "://"):
		return "", fmt.Errorf("%q is a URL: give a tag, a branch or a commit, and the repository with its own flag",
			MaskLogins(ref))
	case ref == "" || invalidRef.MatchString(ref):
		return "", fmt.Errorf("%q is not a name that git allows: %s", ref, remedy)
	case IsCommit(strings.ToLower(ref)):
		return strings.ToLower(ref), nil
	case pullRequestRef.MatchString(ref):
		return ref + "/head", nil
	}
	return ref, nil
}

// IsCommit reports whether ref is a full commit hash, the only kind of ref that cannot move.
func IsCommit(ref string) bool { return commitHash.MatchString(ref) }

// pullRequestHint returns an extra line for an error message if ref looks like the number of a pull request.
func pullRequestHint(ref string) string {
	match := pullRequestNumber.FindStringSubmatch(ref)
	if match == nil {
		return ""
	}
	return "\nfor a pull request, give pull/" + match[1] + "/head"
}
