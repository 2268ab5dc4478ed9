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

// attributeValues has the ccache attributes that may follow the URL, and the values that each attribute accepts.
// kiln validates the values because a value that ccache cannot parse would fail every compile.
var attributeValues = map[string]*regexp.Regexp{
	"layout":            regexp.MustCompile(`^(subdirs|flat|bazel)$`),
	"keep-alive":        regexp.MustCompile(`^(true|false)$`),
	"connect-timeout":   validTimeout,
	"operation-timeout": validTimeout,
}

var (
	// validTimeout matches 1 to 60000, in milliseconds.
	validTimeout = regexp.MustCompile(`^([1-9]\d{0,3}|[1-5]\d{4}|60000)$`)
	validHost    = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?$`)
	// validPaths has one pattern for each supported URL scheme.
	validPaths = map[string]*regexp.Regexp{
		"redis": regexp.MustCompile(`^(/\d{1,9})?$`),
		"http":  regexp.MustCompile(`^[\w./~-]*$`),
	}
)

// HasLogin reports whether the remote's address contains credentials.
func (s Settings) HasLogin() bool {
	address, _, _ := strings.Cut(s.Remote, "|")
	return strings.Contains(address, "@")
}

// remoteStorage returns the value of ccache's remote_storage setting. The errors never repeat the address, which may
// contain a password.
func (s Settings) remoteStorage() (string, error) {
	parts := strings.Split(strings.TrimSpace(s.Remote), "|")
	u, err := parseAddress(parts[0])
	if err != nil {
		return "", err
	}
	// ccache's default of 100 ms is too short for a server in another region.
	attributes := []string{"connect-timeout=2000"}
	for _, attribute := range parts[1:] {
		if err := checkAttribute(attribute); err != nil {
			return "", err
		}
		attributes = append(attributes, attribute)
	}
	if s.ReadOnly {
		attributes = append(attributes, "read-only=true")
	}

	var userInfo string
	user, password := s.userAndPassword(u)
	switch {
	case password == "":
		// The remote needs no credentials.
	case user != "":
		userInfo = escape(user) + ":" + escape(password) + "@"
	case u.Scheme == "http":
		attributes = append(attributes, "bearer-token="+escape(password))
	case strings.Contains(password, ":"):
		userInfo = "default:" + escape(password) + "@"
	default:
		// With the usual form, redis://:password@host, ccache would send no credentials.
		userInfo = escape(password) + "@"
	}
	return u.Scheme + "://" + userInfo + u.Host + u.Path + "|" + strings.Join(attributes, "|"), nil
}

func checkAttribute(attribute string) error {
	name, value, _ := strings.Cut(attribute, "=")
	validValue, known := attributeValues[name]
	if known && validValue.MatchString(value) {
		return nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(attributeValues)), ", ")
	return fmt.Errorf("each | must be followed by NAME=VALUE, where NAME is one of %s, "+
		"and a timeout is from 1 to 60000 ms", names)
}

var errBadAddress = errors.New("give redis://HOST[:PORT][/DATABASE] or http://HOST[:PORT][/PATH]")

func parseAddress(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, errBadAddress
	}
	if u.Scheme == "https" || u.Scheme == "rediss" {
		return nil, errors.New("ccache has no TLS: " +
			"reach the server over a private network or a tunnel, with redis:// or http://")
	}
	u.Path = strings.TrimSuffix(u.Path, "/")
	validPath, supported := validPaths[u.Scheme]
	if !supported || !validPath.MatchString(u.Path) || u.RawQuery != "" || u.Fragment != "" {
		return nil, errBadAddress
	}
	if !validHost.MatchString(u.Host) || !isValidPort(u.Port()) {
		return nil, errBadAddress
	}
	return u, nil
}

// isValidPort also accepts an empty port, which selects the scheme's default port.
func isValidPort(port string) bool {
	if port == "" {
		return true
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

// userAndPassword prefers s.Credentials to the credentials in the address. A value without a colon is a password.
func (s Settings) userAndPassword(u *url.URL) (user, password string) {
	user = u.User.Username()
	password, hasBoth := u.User.Password()
	credentials := strings.TrimSpace(s.Credentials)
	if credentials != "" {
		user, password, hasBoth = strings.Cut(credentials, ":")
	}
	if !hasBoth {
		return "", user
	}
	return user, password
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

var operationTimeout = regexp.MustCompile(`\|operation-timeout=(\d+)`)

// Patience returns the longest time that one compile may wait for the remote without making progress: two operation
// timeouts, plus a margin. storage is the value of RemoteVariable.
func Patience(storage string) time.Duration {
	timeout := 10 * time.Second
	match := operationTimeout.FindStringSubmatch(storage)
	if match != nil {
		milliseconds, _ := strconv.Atoi(match[1]) // remoteStorage has validated the number
		timeout = time.Duration(milliseconds) * time.Millisecond
	}
	return 2*timeout + 5*time.Second
}
