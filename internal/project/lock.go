package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/sys/version"
)

// LockFormat is the version of the lock's layout.
const LockFormat = 1

// Lock is the content of a project's lock file.
type Lock struct {
	Format int `toml:"format"`
	// Kiln is the version of kiln that wrote the lock.
	Kiln    string   `toml:"kiln"`
	Sources []Locked `toml:"source,omitempty"`
}

// Ref is a ref of an engine's repository. The path of a repository beside the project is as in the project file.
type Ref struct {
	Engine string `toml:"engine"`
	Repo   string `toml:"repo"`
	Ref    string `toml:"ref"`
}

func (r Ref) String() string { return fmt.Sprintf("%s %s of %s", r.Engine, r.Ref, r.Repo) }

// Locked is what a ref pointed to.
type Locked struct {
	Ref
	Commit string `toml:"commit"`
	// Tags lists the commit's tags that name a version. A tag that upstream adds later would change the output.
	Tags []string `toml:"tags,omitempty"`
}

// ReadLock reads the lock at path from in.
func ReadLock(path string, in io.Reader) (*Lock, error) {
	lock, err := readLock(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return lock, nil
}

// ErrDamagedLock is the error for the only kind of unreadable lock that may be replaced: one that this kiln could have
// written.
var ErrDamagedLock = errors.New("restore it from version control, or write it again with `kiln update`")

var signOfKiln = regexp.MustCompile(`(?m)^(# Written by kiln|kiln = )|\A\s*\z`)

func readLock(in io.Reader) (*Lock, error) {
	text, err := readText(in)
	if err != nil {
		return nil, err
	}
	// The format is read first, since a later format may give any field another type.
	var head struct{ Format int }
	err = toml.Unmarshal(text, &head)
	lock := &Lock{}
	switch {
	case head.Format > LockFormat:
		return nil, fmt.Errorf("it has format %d, and this kiln reads up to %d: upgrade kiln", head.Format, LockFormat)
	case !signOfKiln.Match(text):
		return nil, errors.New("it is not a lock of kiln's: move it away, or give the project file another name")
	case err != nil:
		return nil, fmt.Errorf("it is damaged, as by a merge conflict (%w): %w", err, ErrDamagedLock)
	case toml.Unmarshal(text, lock) != nil || lock.Format < 1:
		return nil, fmt.Errorf("it is damaged: %w", ErrDamagedLock)
	}
	for i, locked := range lock.Sources {
		if !source.IsCommit(locked.Commit) || lock.find(locked.Ref) != &lock.Sources[i] {
			return nil, fmt.Errorf("it does not give %.200q one commit of 40 digits: %w", locked.Ref, ErrDamagedLock)
		}
	}
	return lock, nil
}

// Encode returns the lock as the content of a file.
func (l *Lock) Encode() ([]byte, error) {
	text := bytes.NewBufferString("# Written by kiln. Commit this file. `kiln update` moves it to new commits.\n")
	err := toml.NewEncoder(text).Encode(l)
	return text.Bytes(), err
}

// find returns nil if there is no lock, or if the lock lacks the ref.
func (l *Lock) find(ref Ref) *Locked {
	if l == nil {
		return nil
	}
	for i := range l.Sources {
		if l.Sources[i].Ref == ref {
			return &l.Sources[i]
		}
	}
	return nil
}

// VersionNote says that another version of kiln wrote the lock. It is empty for this version.
func (l *Lock) VersionNote(path string) string {
	if l.Kiln == version.Number {
		return ""
	}
	return fmt.Sprintf("%s is from kiln %.32q and this is kiln %s, whose outputs can differ for the same commits",
		path, l.Kiln, version.Number)
}
