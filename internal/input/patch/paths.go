package patch

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A patch's paths start with directories that are not the source's: a/ and b/ from git, none with --no-prefix, and
// whichever diff was given. This file finds out how many.

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// epoch matches the date that `diff -N` gives to a missing file, in any time zone.
var epoch = regexp.MustCompile(`^(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? `)

// fileName reads a line that starts with --- or +++.
func fileName(line string) (name string, isMissing bool) {
	name, date, _ := strings.Cut(strings.TrimSuffix(line[len("--- "):], "\r"), "\t")
	if name == "/dev/null" {
		return "", true
	}
	return unquote(name), epoch.MatchString(date)
}

// differingPrefix counts the directories to remove from two paths to make them equal. If there are none, as for
// src/x.orig and src/x, the paths say nothing.
func differingPrefix(a, b string) int {
	count := 0
	for ; a != b; count++ {
		var aGoesOn, bGoesOn bool
		_, a, aGoesOn = strings.Cut(a, "/")
		_, b, bGoesOn = strings.Cut(b, "/")
		if !aGoesOn || !bGoesOn {
			return unknown
		}
	}
	if count == 0 {
		return unknown
	}
	return count
}

// setGitNames reads the two paths of a line "diff --git", which can have spaces. from and to are set if the file is
// renamed or copied. git writes those without its prefixes.
func (c *change) setGitNames(names, from, to string) bool {
	const longestPath = 4096
	for i := range min(len(names), longestPath) {
		if names[i] != ' ' {
			continue
		}
		c.old, c.new = unquote(names[:i]), unquote(names[i+1:])
		oldStart, isOld := strings.CutSuffix(c.old, from)
		newStart, isNew := strings.CutSuffix(c.new, to)
		c.prefix = differingPrefix(oldStart, newStart)
		if oldStart == newStart {
			c.prefix = 0
		}
		if isOld && isNew && c.prefix != unknown && c.old != "" && c.new != "" {
			return true
		}
	}
	return false
}

// stripped returns "" if the path has too few directories.
func stripped(name string, prefix int) string {
	for range prefix {
		_, name, _ = strings.Cut(name, "/")
	}
	if name == "" {
		return ""
	}
	return path.Clean(name)
}

// paths returns the file that the change reads and the file that it writes. Either is empty if there is none.
func (c *change) paths(source fs.FS, prefix int) (from, to string) {
	from, to = stripped(c.old, prefix), stripped(c.new, prefix)
	switch {
	case c.creates:
		return "", to
	case c.deletes:
		return from, ""
	case c.renames || c.copies:
		return from, to
	case exists(source, from) && (!exists(source, to) || strings.HasPrefix(to, from)):
		return from, from // diff -u x x.new
	}
	return to, to // diff -u x.orig x
}

func exists(source fs.FS, name string) bool {
	_, err := fs.Lstat(source, name)
	return err == nil
}

// conventional matches the names under which people compare a changed copy.
var conventional = regexp.MustCompile(`^(b|new)/`)

// findPrefix returns how many directories to remove from each path.
func (all commit) findPrefix(source fs.FS) (int, error) {
	known := unknown
	for _, c := range all {
		known = max(known, c.prefix)
	}
	least := max(known, 0)
	if slices.ContainsFunc(all, func(c *change) bool { return !c.creates }) {
		for _, prefix := range []int{least, least + 1} {
			if all.findsAFile(source, prefix) {
				return prefix, nil
			}
		}
		return least, nil
	}
	// The files are all new, so only their directories can tell.
	name := stripped(all[0].new, least)
	first, _, hasDir := strings.Cut(name, "/")
	switch {
	case !hasDir || exists(source, first):
		return least, nil
	case conventional.MatchString(name) && known == unknown:
		return 1, nil
	case known != unknown && (!all[0].isGit || !conventional.MatchString(name)):
		return least, nil
	}
	return 0, fmt.Errorf("it adds %.200s, and does not show whether %.200s/ is a new directory or the source's top: "+
		"save it with `git diff` in the checkout, after `git add -N`", name, first)
}

func (all commit) findsAFile(source fs.FS, prefix int) bool {
	return slices.ContainsFunc(all, func(c *change) bool {
		from, _ := c.paths(source, prefix)
		return exists(source, from)
	})
}
