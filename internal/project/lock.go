package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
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

// ErrLaterLock is the error for a lock that must not be replaced, because a later kiln wrote it.
var ErrLaterLock = errors.New("upgrade kiln")

func readLock(in io.Reader) (*Lock, error) {
	const remedy = "restore it from version control, or write it again with `kiln update`"
	text, err := readText(in)
	if err != nil {
		return nil, err
	}
	// The format is read first, since a later format may give any field another type.
	var head struct{ Format int }
	if err := toml.Unmarshal(text, &head); err != nil {
		return nil, fmt.Errorf("it is damaged, as by a merge conflict (%w): %s", err, remedy)
	}
	if head.Format > LockFormat {
		return nil, fmt.Errorf("it has format %d, and this kiln reads up to %d: %w",
			head.Format, LockFormat, ErrLaterLock)
	}
	lock := &Lock{}
	if err := toml.Unmarshal(text, lock); err != nil || lock.Format < 1 {
		return nil, errors.New("it is not a lock of kiln's: " + remedy)
	}
	for i, locked := range lock.Sources {
		if !source.IsCommit(locked.Commit) || lock.find(locked.Ref) != &lock.Sources[i] {
			return nil, fmt.Errorf("it does not give %.200q one commit of 40 digits: %s", locked.Ref, remedy)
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

// Need is a ref that some target builds, with what it takes to look the ref up.
type Need struct {
	Ref
	Checkout    spec.Checkout
	Credentials []string
}

func (t *Target) refOf(checkout spec.Checkout) Ref {
	return Ref{Engine: checkout.Engine, Repo: cmp.Or(t.relativeRepos[checkout.Repo], checkout.Repo), Ref: checkout.Ref}
}

// Needs lists the refs of all targets, sorted. A lock covers them all, so that it serves a build of any target.
func (p *Project) Needs() []Need {
	var needs []Need
	for _, target := range p.Targets {
		r := target.unchecked()
		for _, checkout := range r.Checkouts {
			if checkout.Repo != "" && checkout.Ref != "" {
				needs = append(needs, Need{Ref: target.refOf(checkout), Checkout: checkout, Credentials: r.Credentials})
			}
		}
	}
	slices.SortStableFunc(needs, func(a, b Need) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(needs, func(a, b Need) bool { return a.Ref == b.Ref })
}

// CheckLock returns an error if the lock is nil, or does not have exactly the project's refs.
func (p *Project) CheckLock(lock *Lock) error {
	path := LockPath(p.Path)
	if lock == nil {
		return fmt.Errorf("there is no %s: run `kiln update`, and commit the file", path)
	}
	needs := p.Needs()
	var differences []string
	for _, need := range needs {
		if lock.find(need.Ref) == nil {
			differences = append(differences, "it lacks "+need.String())
		}
	}
	for _, locked := range lock.Sources {
		if !slices.ContainsFunc(needs, func(need Need) bool { return need.Ref == locked.Ref }) {
			differences = append(differences, fmt.Sprintf("no target builds its %.200q", locked.Ref))
		}
	}
	if differences == nil {
		return nil
	}
	return fmt.Errorf("%s is out of date: run `kiln update --missing`, and commit the file\n  %s",
		path, strings.Join(differences, "\n  "))
}

// Update returns a lock for the project, and a line for each change. old may be nil. Update looks up the refs that old
// lacks, and the refs for which moves is true.
func (p *Project) Update(old *Lock, moves func(Ref) bool, lookUp func(Need) (source.Origin, error)) (
	lock *Lock, changes []string, err error,
) {
	lock = &Lock{Format: LockFormat, Kiln: version.Number}
	for _, need := range p.Needs() {
		before := old.find(need.Ref)
		if before != nil && !moves(need.Ref) {
			lock.Sources = append(lock.Sources, *before)
			continue
		}
		origin, err := lookUp(need)
		if err != nil {
			return nil, nil, err
		}
		lock.Sources = append(lock.Sources, Locked{Ref: need.Ref, Commit: origin.Commit, Tags: origin.Tags})
		switch {
		case before == nil:
			changes = append(changes, fmt.Sprintf("%s: %s", need, origin.Commit))
		case before.Commit != origin.Commit:
			changes = append(changes, fmt.Sprintf("%s: %s -> %s", need, before.Commit, origin.Commit))
		case !slices.Equal(before.Tags, origin.Tags):
			changes = append(changes, fmt.Sprintf("%s: the commit's tags are now %q", need, origin.Tags))
		}
	}
	return lock, changes, nil
}

// Pin gives a resolved build of the target the lock's commits. The lock must have passed CheckLock.
func (t *Target) Pin(r *spec.Resolved, lock *Lock) error {
	for i := range r.Checkouts {
		checkout := &r.Checkouts[i]
		locked := lock.find(t.refOf(*checkout))
		if locked == nil {
			continue // the source is a directory
		}
		if checkout.Chosen != "" && checkout.Chosen != locked.Commit {
			return fmt.Errorf("--commits: the lock has %s for %s: drop the flag, or run `kiln update`",
				locked.Commit, checkout.Engine)
		}
		checkout.Commit = locked.Commit
		checkout.Tags = locked.Tags
	}
	return nil
}
