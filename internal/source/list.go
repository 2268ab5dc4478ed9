package source

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"dagger/kiln/internal/files"
)

// FirstIgnored is what Ignored was in the first release. The hashes in its manifests cover every other file.
var FirstIgnored = []string{
	"**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*",
}

// Ignored lists what no build reads: models and environments, which take gigabytes, secrets, and the files of editors.
// The Dagger functions name the same patterns in +ignore, so that these are not even uploaded.
var Ignored = slices.Concat(FirstIgnored, []string{
	"**/*.pth", "**/*.ckpt", "models/*.pt", "**/.venv", "venv", "**/__pycache__", "**/.env", "**/.env.*",
}, files.EditorFiles)

// A directory that holds one of these was made by CMake, by a cache or by kiln, and is no part of the source.
var generatedMarks = []string{"CMakeCache.txt", files.CacheTag, "share/kiln/manifest.json"}

// listing is what a build may read of a directory, in a fixed order. leftOut is as in Copy.
type listing struct {
	entries []files.Entry
	leftOut []string
}

func list(src string, ignored, dirs []string) (found listing, err error) {
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		// The slash makes the walk follow a directory that is itself a link.
		root := filepath.Join(src, dir) + "/"
		if _, err := os.Stat(root); err != nil && dir != "." {
			continue
		}
		err := filepath.WalkDir(root, func(file string, item fs.DirEntry, err error) error {
			name, _ := files.Within(src, file)
			switch {
			case err != nil || name == ".":
				return err
			case !matches(ignored, name):
				return found.add(file, name, item)
			case item.IsDir():
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (l *listing) add(file, name string, item fs.DirEntry) error {
	switch {
	case item.IsDir():
		return l.enter(file, name)
	case item.Type().IsRegular():
		l.entries = append(l.entries, files.Entry{Name: name})
	case item.Type() == fs.ModeSymlink:
		link, err := os.Readlink(file)
		if err != nil {
			return err
		}
		// A build could write through such a link, and under Dagger it would lead nowhere.
		if path.IsAbs(link) || !filepath.IsLocal(path.Join(path.Dir(name), link)) {
			l.leaveOut(name, "is a link that is absolute or leads out of the source: put a copy in its place")
		} else {
			l.entries = append(l.entries, files.Entry{Name: name, Link: link})
		}
	}
	return nil
}

// enter returns fs.SkipDir for a directory that is left out.
func (l *listing) enter(dir, name string) error {
	if !utf8.ValidString(name) {
		l.leaveOut(name, "has a name that is not UTF-8: rename it")
		return fs.SkipDir
	}
	has := files.In(os.DirFS(dir))
	if i := slices.IndexFunc(generatedMarks, has); i >= 0 {
		l.leaveOut(name, "holds "+generatedMarks[i]+", and so counts as generated: delete that file")
		return fs.SkipDir
	}
	return nil
}

func (l *listing) leaveOut(name, why string) {
	l.leftOut = append(l.leftOut, fmt.Sprintf("%q, which %s if the build needs it", name, why))
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		subject := name
		if rest, anyDepth := strings.CutPrefix(pattern, "**/"); anyDepth {
			pattern, subject = rest, path.Base(name)
		}
		match, _ := path.Match(pattern, subject)
		return match
	})
}
