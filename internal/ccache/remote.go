package ccache

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// attributes are those of ccache's that may follow the URL, with their values. A value that ccache cannot read would fail every compile.
var attributes = map[string]*regexp.Regexp{
	"layout":            regexp.MustCompile(`^(subdirs|flat|bazel)$`),
	"keep-alive":        regexp.MustCompile(`^(true|false)$`),
	"connect-timeout":   milliseconds,
	"operation-timeout": milliseconds,
}

var (
	milliseconds = regexp.MustCompile(`^([1-9]\d{0,3}|[1-5]\d{4}|60000)$`)
	host         = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?$`)
	paths        = map[string]*regexp.Regexp{"redis": regexp.MustCompile(`^(/\d{1,9})?$`), "http": regexp.MustCompile(`^[\w./~-]*$`)}
)

// HasLogin reports whether the remote's address holds one.
func (s Settings) HasLogin() bool {
	address, _, _ := strings.Cut(s.Remote, "|")
	return strings.Contains(address, "@")
}

// remoteStorage writes the remote as ccache's remote_storage. No error repeats the address, which may hold a password.
func (s Settings) remoteStorage() (string, error) {
	parts := strings.Split(strings.TrimSpace(s.Remote), "|")
	u, err := parseAddress(parts[0])
	if err != nil {
		return "", err
	}
	// ccache's own 100 ms is too short for a server in another region.
	settings := []string{"connect-timeout=2000"}
	for _, attribute := range parts[1:] {
		name, value, _ := strings.Cut(attribute, "=")
		if values := attributes[name]; values == nil || !values.MatchString(value) {
			return "", fmt.Errorf("what follows a | must be NAME=VALUE, for one of %s, with timeouts from 1 to 60000 ms",
				strings.Join(slices.Sorted(maps.Keys(attributes)), ", "))
		}
		settings = append(settings, attribute)
	}
	if s.ReadOnly {
		settings = append(settings, "read-only=true")
	}

	login := ""
	switch user, password := s.login(u); {
	case password == "":
	case user != "":
		login = escape(user) + ":" + escape(password) + "@"
	case u.Scheme == "http":
		settings = append(settings, "bearer-token="+escape(password))
	case strings.Contains(password, ":"):
		login = "default:" + escape(password) + "@"
	default:
		// Given the usual redis://:password@host, ccache would send no login.
		login = escape(password) + "@"
	}
	return u.Scheme + "://" + login + u.Host + u.Path + "|" + strings.Join(settings, "|"), nil
}

var operationTimeout = regexp.MustCompile(`\|operation-timeout=(\d+)`)

// Patience is how long one compile may wait for the remote at a stretch: two operations, and some time to spare.
// storage is the value of RemoteVariable.
func Patience(storage string) time.Duration {
	timeout := 10 * time.Second
	if match := operationTimeout.FindStringSubmatch(storage); match != nil {
		milliseconds, _ := strconv.Atoi(match[1]) // remoteStorage has checked it
		timeout = time.Duration(milliseconds) * time.Millisecond
	}
	return 2*timeout + 5*time.Second
}

func parseAddress(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err == nil && (u.Scheme == "https" || u.Scheme == "rediss") {
		return nil, errors.New("ccache has no TLS: reach the server over a private network or a tunnel, with redis:// or http://")
	}
	if err == nil && paths[u.Scheme] != nil {
		u.Path = strings.TrimSuffix(u.Path, "/")
		port, bad := strconv.ParseUint(u.Port(), 10, 16)
		if host.MatchString(u.Host) && (u.Port() == "" || bad == nil && port > 0) && paths[u.Scheme].MatchString(u.Path) && u.RawQuery+u.Fragment == "" {
			return u, nil
		}
	}
	return nil, errors.New("give redis://HOST[:PORT][/DATABASE] or http://HOST[:PORT][/PATH]")
}

// login prefers the credentials to the address's own. A lone word is a password.
func (s Settings) login(u *url.URL) (user, password string) {
	user = u.User.Username()
	password, both := u.User.Password()
	if given := strings.TrimSpace(s.Credentials); given != "" {
		user, password, both = strings.Cut(given, ":")
	}
	if !both {
		return "", user
	}
	return user, password
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
