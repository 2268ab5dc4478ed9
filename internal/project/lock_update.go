package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

// Need is a ref that some target builds, with what it takes to look the ref up.
type Need struct {
	Ref
	Checkout    spec.Checkout
	Credentials []string
}

func (t *Target) refOf(checkout spec.Checkout) Ref {
	return Ref{Engine: checkout.Engine, Repo: cmp.Or(t.relativeRepos[checkout.Repo], checkout.Repo), Ref: checkout.Ref}
}

func (t *Target) needs() (needs []Need) {
	r := t.unchecked()
	for _, checkout := range r.Checkouts {
		if checkout.Repo != "" && checkout.Ref != "" {
			needs = append(needs, Need{Ref: t.refOf(checkout), Checkout: checkout, Credentials: r.Credentials})
		}
	}
	return needs
}

// Needs lists the refs of all targets, sorted. A lock covers them all, so that it serves a build of any target.
func (p *Project) Needs() []Need {
	var needs []Need
	for _, target := range p.Targets {
		needs = append(needs, target.needs()...)
	}
	slices.SortStableFunc(needs, func(a, b Need) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(needs, func(a, b Need) bool { return a.Ref == b.Ref })
}

// Lacks lists the target's refs that the lock does not have. The lock may be nil.
func (l *Lock) Lacks(t Target) (refs []Ref) {
	for _, need := range t.needs() {
		if l.find(need.Ref) == nil {
			refs = append(refs, need.Ref)
		}
	}
	return refs
}

// Commits lists the commits that the lock has for the target. The lock may be nil.
func (l *Lock) Commits(t Target) (commits []string) {
	for _, need := range t.needs() {
		if locked := l.find(need.Ref); locked != nil {
			commits = append(commits, locked.Commit)
		}
	}
	return commits
}

// Updated is a new lock.
type Updated struct {
	*Lock
	// Changes has a line for each ref that was added, moved or dropped.
	Changes []string
	// Failures has the error of each look-up that failed, by Ref.String. Such a ref stays as it was.
	Failures map[string]string
}

// Update looks up the refs that old lacks, and the refs for which moves is true. Of the refs that no target builds, it
// drops only those for which moves is true. old may be nil.
func (p *Project) Update(old *Lock, moves func(Ref) bool, lookUp func(Need) (source.Origin, error)) Updated {
	u := Updated{Lock: &Lock{Format: LockFormat, Kiln: version.Number}, Failures: map[string]string{}}
	for _, need := range p.Needs() {
		before := old.find(need.Ref)
		if before == nil || moves(need.Ref) {
			origin, err := lookUp(need)
			if err == nil {
				u.add(before, Locked{Ref: need.Ref, Commit: origin.Commit, Tags: origin.Tags})
				continue
			}
			u.Failures[need.String()] = err.Error()
		}
		if before != nil {
			u.Sources = append(u.Sources, *before)
		}
	}
	for _, locked := range cmp.Or(old, &Lock{}).Sources {
		switch {
		case u.find(locked.Ref) != nil:
		case moves(locked.Ref):
			u.Changes = append(u.Changes,
				fmt.Sprintf("%s: dropped %s, which no target builds", locked.Ref, locked.Commit))
		default:
			u.Sources = append(u.Sources, locked)
		}
	}
	slices.SortStableFunc(u.Sources, func(a, b Locked) int { return strings.Compare(a.String(), b.String()) })
	return u
}

func (u *Updated) add(before *Locked, now Locked) {
	u.Sources = append(u.Sources, now)
	switch {
	case before == nil:
		u.Changes = append(u.Changes, fmt.Sprintf("%s: %s", now.Ref, now.Commit))
	case before.Commit != now.Commit:
		u.Changes = append(u.Changes, fmt.Sprintf("%s: %s -> %s", now.Ref, before.Commit, now.Commit))
	case !slices.Equal(before.Tags, now.Tags):
		u.Changes = append(u.Changes, fmt.Sprintf("%s: the commit's tags are now %q", now.Ref, now.Tags))
	}
}

// Pin gives a resolved build of the target the lock's commits.
func (t *Target) Pin(r *spec.Resolved, lock *Lock) error {
	for i := range r.Checkouts {
		checkout := &r.Checkouts[i]
		locked := lock.find(t.refOf(*checkout))
		if locked == nil {
			continue // the source is a directory, or this is a dry run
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
