// Package ccache configures ccache, moves compiled objects between machines, and counts cache hits.
package ccache

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// CredentialsVariable is the environment variable that holds the remote's credentials: user:password, a Redis
// password, or an HTTP bearer token.
const CredentialsVariable = "KILN_CCACHE_CREDENTIALS"

// Environment variables that ccache itself reads. Without resharing, a machine that gets hits from its local cache
// would never upload those objects to the remote.
const (
	RemoteVariable     = "CCACHE_REMOTE_STORAGE"
	ReshareVariable    = "CCACHE_RESHARE"
	ExtraFilesVariable = "CCACHE_EXTRAFILES"
)

// DefaultSize is the default size limit of the local cache.
const DefaultSize = "20GB"

// Settings holds the ccache flags as the user gave them. No setting changes a build's output.
type Settings struct {
	Remote   string `json:"remote,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	Size     string `json:"size,omitempty"`
	// Recompile compiles every file again, and replaces the cached objects.
	Recompile bool `json:"recompile,omitempty"`
	// Credentials has the format of CredentialsVariable.
	Credentials string `json:"-"`
}

// Env returns the environment variables that pass these settings to ccache. The error has one line for each invalid
// flag.
func (s Settings) Env() ([]string, error) {
	var errs []error
	size, err := ParseSize(cmp.Or(s.Size, DefaultSize))
	if err != nil {
		errs = append(errs, fmt.Errorf("--ccache-size: %w", err))
	}
	env := []string{fmt.Sprintf("CCACHE_MAXSIZE=%dk", size/1000)}
	if s.Recompile {
		env = append(env, "CCACHE_RECACHE=1")
	}
	if s.Remote != "" {
		storage, err := s.remoteStorage()
		if err != nil {
			errs = append(errs, fmt.Errorf("--ccache-remote: %w", err))
		}
		env = append(env, RemoteVariable+"="+storage, ReshareVariable+"=1")
	}
	return env, errors.Join(errs...)
}

// ParseSize parses a size such as 500MB or 2GiB. It rejects a number without a unit, because ccache reads such a
// number as gigabytes and other tools read it as bytes.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	hasUnit := strings.Trim(text, "0123456789., ") != ""
	if err != nil || !hasUnit || size < 1000 || size > 1<<60 {
		return 0, fmt.Errorf("invalid size %q: give one of 1kB or more with its unit, such as 500MB or 5GB", text)
	}
	return int64(size), nil
}
