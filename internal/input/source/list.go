package source

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"dagger/kiln/internal/sys/files"
)

// listing holds the entries of a source directory that a build may read, in a fixed order.
type listing struct {
	entries []files.Entry
	// leftOut becomes Copy.LeftOut.
	leftOut []string
}

// list lists the source in src, except for the paths that match the ignored patterns. If dirs is not empty, list
// looks only in these subdirectories, and skips any that do not exist.
func list(src string, ignored, dirs []string) (listing, error) {
	ignore, err := files.NewIgnore(ignored)
	if err != nil {
		return listing{}, err
	}
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	var found listing
	for _, dir := range dirs {
		if err := found.walk(src, dir, ignore); err != nil {
			return listing{}, err
		}
	}
	return found, nil
}

func (l *listing) walk(src, dir string, ignore *files.Ignore) error {
	// The trailing slash makes the walk follow a root that is itself a symbolic link.
	root := filepath.Join(src, dir) + "/"
	_, err := os.Stat(root)
	if err != nil && dir != "." {
		return nil //nolint:nilerr // a subdirectory is optional
	}
	return filepath.WalkDir(root, func(file string, item fs.DirEntry, err error) error {
		name, _ := files.Within(src, file)
		if err != nil || name == "." {
			return err
		}
		ignored, err := ignore.Match(name)
		switch {
		case err != nil:
			return err
		case ignored && item.IsDir():
			return fs.SkipDir
		case ignored:
			return nil
		case item.IsDir():
			return l.enterDir(file, name)
		case item.Type() == fs.ModeSymlink:
			return l.addLink(file, name)
		case item.Type().IsRegular():
			l.entries = append(l.entries, files.Entry{Name: name})
		}
		return nil
	})
}

// enterDir returns fs.SkipDir for a directory that must not be copied.
func (l *listing) enterDir(dir, name string) error {
	if !utf8.ValidString(name) {
		l.leaveOut(name, "has a name that is not UTF-8", "rename it")
		return fs.SkipDir
	}
	for _, marker := range generatedMarkers {
		if files.Exists(os.DirFS(dir), marker) {
			l.leaveOut(name, "contains "+marker+" and so counts as generated", "delete that file")
			return fs.SkipDir
		}
	}
	return nil
}

func (l *listing) addLink(file, name string) error {
	link, err := os.Readlink(file)
	if err != nil {
		return err
	}
	// A build could write outside its copy through such a link, and under Dagger the link would be broken.
	if path.IsAbs(link) || !filepath.IsLocal(path.Join(path.Dir(name), link)) {
		l.leaveOut(name, "is a link that is absolute or leads out of the source", "replace it with a copy")
		return nil
	}
	l.entries = append(l.entries, files.Entry{Name: name, Link: link})
	return nil
}

func (l *listing) leaveOut(name, reason, remedy string) {
	l.leftOut = append(l.leftOut, fmt.Sprintf("%q, which %s: %s if the build needs it", name, reason, remedy))
}
