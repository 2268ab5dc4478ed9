package source

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// scpLike matches git's short form of an SSH address, [user@]host:path.
var scpLike = regexp.MustCompile(`^([\w.-]+@)?\w[\w.-]*:[^@]+$`)

// ParseRepo splits a repository address into a form that is safe to print and record, and the credential that the
// address contained. The errors never repeat the address.
func ParseRepo(address string) (repo, credential string, err error) {
	firstElement, _, _ := strings.Cut(address, "/")
	switch {
	case strings.HasPrefix(address, "-"):
		return "", "", errors.New("it looks like an option: give a URL or a path")
	case strings.Contains(address, "://"):
		return parseURL(address)
	case scpLike.MatchString(address) && !strings.Contains(address, "::"):
		return address, "", nil
	case strings.Contains(firstElement, ":"):
		return "", "", errors.New("it is not a git address: write it as https://host/path")
	}
	repo, err = filepath.Abs(address)
	return repo, "", err
}

func parseURL(address string) (repo, credential string, err error) {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "?#") || (u.Scheme != "file" && strings.Contains(u.Path, "@")) {
		return "", "", errors.New("it is not a plain URL: percent-encode any of / ? # @ in a password, " +
			"and give the ref with its own flag")
	}
	page := pullRequestPage.FindStringSubmatch(u.Path)
	if page != nil && strings.HasPrefix(u.Scheme, "http") {
		return "", "", fmt.Errorf("it is a pull request's page: end the URL before /pull, "+
			"and give pull/%s/head as the ref", page[1])
	}
	switch u.Scheme {
	case "http", "https":
		if u.User != nil {
			credential = (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String()
		}
		u.User = nil
	case "ssh", "git", "file":
		// An SSH user name selects the account, and is not a secret.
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
