// Package source turns a directory, or a repository and a ref, into a private copy that a build may write to.
package source

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// CredentialsVariable holds logins in git's credential-store format: scheme://user:token@host, one on each line.
const CredentialsVariable = "KILN_GIT_CREDENTIALS"

var (
	scpLike    = regexp.MustCompile(`^([\w.-]+@)?\w[\w.-]*:[^@]+$`)
	commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// What git check-ref-format refuses, and a leading dash or plus, which git would read as an option or a force.
	badRef = regexp.MustCompile(`^[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|[/.]$|\.lock$`)
)

var login = regexp.MustCompile(`(?i)\b((?:https?|ssh|git|rediss?):/+)[^\s/]\S*@`)

// MaskLogins hides the login of every URL in a message.
func MaskLogins(text string) string { return login.ReplaceAllString(text, "${1}***@") }

// ParseRepo splits a repository address into a form that is safe to print and record, and the login that was in it.
// Its errors never repeat the address.
func ParseRepo(address string) (repo, credential string, err error) {
	switch {
	case strings.HasPrefix(address, "-"):
		return "", "", errors.New("it looks like an option: give a URL or a path")
	case strings.Contains(address, "://"):
		return parseURL(address)
	case scpLike.MatchString(address) && !strings.Contains(address, "::"):
		return address, "", nil
	case strings.Contains(strings.Split(address, "/")[0], ":"):
		return "", "", errors.New("it is not a git address: write it as https://host/path")
	}
	repo, err = filepath.Abs(address)
	return repo, "", err
}

func parseURL(address string) (repo, credential string, err error) {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "?#") || (u.Scheme != "file" && strings.Contains(u.Path, "@")) {
		return "", "", errors.New("it is not a plain URL: percent-encode any of / ? # @ in a password, and give the ref with its own flag")
	}
	if page := pullRequestPage.FindStringSubmatch(u.Path); page != nil && strings.HasPrefix(u.Scheme, "http") {
		return "", "", fmt.Errorf("it is a pull request's page: end the URL before /pull, and give pull/%s/head as the ref",
			page[1])
	}
	switch u.Scheme {
	case "http", "https":
		if u.User != nil {
			credential = (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String()
		}
		u.User = nil
	case "ssh", "git", "file":
		// An SSH user name selects the account and is no secret.
		if u.User != nil {
			u.User = url.User(u.User.Username())
		}
	default:
		return "", "", errors.New("git cannot fetch from this kind of URL: use https, http, ssh, git or file")
	}
	return u.String(), credential, nil
}

// IsLocal reports whether a repository, as ParseRepo returned it, is on this machine's disk.
func IsLocal(repo string) bool { return filepath.IsAbs(repo) || strings.HasPrefix(repo, "file://") }

// ParseRef checks a tag, branch, commit or pull request, and completes pull/N to pull/N/head.
func ParseRef(ref string) (string, error) {
	switch {
	case strings.HasPrefix(ref, "-"):
		return "", fmt.Errorf("%q looks like an option: give a tag, a branch, a commit or pull/N/head", ref)
	case strings.Contains(ref, "://") && pullRequestPage.MatchString(ref):
		return "", fmt.Errorf("%q is a pull request's page: give pull/%s/head, and the repository with its own flag",
			MaskLogins(ref), pullRequestPage.FindStringSubmatch(ref)[1])
	case strings.Contains(ref, "://"):
		return "", fmt.Errorf("%q is a URL: give the repository with its own flag, and here a tag, a branch or a commit",
			MaskLogins(ref))
	case ref == "" || badRef.MatchString(ref):
		return "", fmt.Errorf("%q is not a name that git allows: give a tag, a branch, a commit or pull/N/head", ref)
	case IsCommit(strings.ToLower(ref)):
		return strings.ToLower(ref), nil
	case pullRequest.MatchString(ref):
		return ref + "/head", nil
	}
	return ref, nil
}

var (
	pullRequest     = regexp.MustCompile(`^pull/\d+$`)
	pullRequestPage = regexp.MustCompile(`[^/]/[^/]+/pull/(\d+)(/(files|commits|checks|changes)?)?([#?].*)?$`)
	// These are also valid names for a branch, so they get a hint only when the look-up fails.
	pullRequestNumber = regexp.MustCompile(`(?i)^(?:#|pr[/#-]?)?(\d{1,6})$`)
)

func pullRequestHint(ref string) string {
	if match := pullRequestNumber.FindStringSubmatch(ref); match != nil {
		return "\nfor a pull request, give pull/" + match[1] + "/head"
	}
	return ""
}

// IsCommit reports whether ref is a full commit hash, the one kind of ref that cannot move.
func IsCommit(ref string) bool { return commitHash.MatchString(ref) }

// submoduleRepo resolves a URL from .gitmodules, which may be relative to its parent's.
func submoduleRepo(parent, address string) (repo, credential string, err error) {
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		base, separator := strings.TrimRight(parent, "/"), "/"
		address = strings.TrimPrefix(address, "./")
		for strings.HasPrefix(address, "../") {
			cut := strings.LastIndexAny(base, "/:")
			if cut < 0 {
				return "", "", errors.New("its relative URL climbs out of its parent's")
			}
			base, separator, address = base[:cut], base[cut:cut+1], address[len("../"):]
		}
		address = base + separator + address
	}
	repo, credential, err = ParseRepo(address)
	if err == nil && IsLocal(repo) && !IsLocal(parent) {
		err = errors.New("a remote repository may not take a submodule from this machine's disk")
	}
	return repo, credential, err
}
