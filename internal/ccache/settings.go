// Package ccache says where compiled objects are kept, moves them between machines, and counts their hits.
package ccache

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// CredentialsVariable holds the login for the remote: user:password, or only a password for Redis or a bearer token for HTTP.
const CredentialsVariable = "KILN_CCACHE_CREDENTIALS"

// These are ccache's own. Without resharing, a machine that hits in its own cache would never fill the remote.
const (
	RemoteVariable     = "CCACHE_REMOTE_STORAGE"
	ReshareVariable    = "CCACHE_RESHARE"
	ExtraFilesVariable = "CCACHE_EXTRAFILES"
)

// DefaultSize is the limit of the local cache.
const DefaultSize = "20GB"

// Settings are the flags as the user gave them. None of them changes an output.
type Settings struct {
	Remote   string `json:"remote,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	Size     string `json:"size,omitempty"`
	// Recompile ignores every cached object, and replaces it.
	Recompile bool `json:"recompile,omitempty"`
	// Credentials are as in CredentialsVariable.
	Credentials string `json:"-"`
}

// Env returns the variables that give ccache these settings. Its error has a line for each bad flag.
func (s Settings) Env() ([]string, error) {
	size, err := ParseSize(cmp.Or(s.Size, DefaultSize))
	if err != nil {
		err = fmt.Errorf("--ccache-size: %w", err)
	}
	env := []string{fmt.Sprintf("CCACHE_MAXSIZE=%dk", size/1000)}
	if s.Recompile {
		env = append(env, "CCACHE_RECACHE=1")
	}
	if s.Remote == "" {
		return env, err
	}
	storage, bad := s.remoteStorage()
	if bad != nil {
		bad = fmt.Errorf("--ccache-remote: %w", bad)
	}
	return append(env, RemoteVariable+"="+storage, ReshareVariable+"=1"), errors.Join(err, bad)
}

// ParseSize reads a size such as 500MB or 2GiB. A bare number is refused: ccache reads it as gigabytes, and others as bytes.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1000 || size > 1<<60 || strings.Trim(text, "0123456789., ") == "" {
		return 0, fmt.Errorf("%q is no size: give one of 1kB or more with its unit, such as 500MB or 5GB", text)
	}
	return int64(size), nil
}
