package source

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/files"
)

// Ignored lists what no build reads and a working checkout often has gigabytes of. The Dagger functions name the
// same patterns in +ignore, so that these are not even uploaded.
var Ignored = []string{"**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*"}

// A folder that holds one of these was made by CMake, by a cache or by kiln, and is no part of the source.
var generatedMarks = []string{"CMakeCache.txt", files.CacheTag, "share/kiln/manifest.json"}

// Snapshot copies the source in src to dst, and returns a hash of what it copied. It only reads src.
func Snapshot(src, dst string) (string, error) { return snapshot(src, dst, ".") }

func snapshot(src, dst string, folders ...string) (string, error) {
	fsys, hash := os.DirFS(src), sha256.New()
	take := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (ignored(name) || generated(fsys, name)):
			return fs.SkipDir
		case ignored(name):
			return nil
		case entry.Type().IsRegular():
			return snapshotFile(fsys, name, filepath.Join(dst, name), hash)
		case entry.Type() == fs.ModeSymlink:
			return snapshotLink(fsys, name, filepath.Join(dst, name), hash)
		}
		return nil
	}
	for _, folder := range folders {
		if err := fs.WalkDir(fsys, folder, take); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func snapshotFile(fsys fs.FS, name, dst string, hash io.Writer) error {
	if err := files.Copy(dst, fsys, name); err != nil {
		return err
	}
	info, err := os.Stat(dst)
	if err != nil {
		return err
	}
	sum, err := files.SHA256(dst)
	fmt.Fprintf(hash, "%o %s %s\x00", info.Mode(), sum, name)
	return err
}

// snapshotLink leaves out a link that leads out of the source: a build could write through it,
// and under Dagger it would lead nowhere.
func snapshotLink(fsys fs.FS, name, dst string, hash io.Writer) error {
	link, err := fs.ReadLink(fsys, name)
	if err != nil || path.IsAbs(link) || !filepath.IsLocal(path.Join(path.Dir(name), link)) {
		return err
	}
	fmt.Fprintf(hash, "link %s\x00%s\x00", link, name)
	return files.CopyEntry(dst, fsys, name)
}

func ignored(name string) bool {
	return slices.ContainsFunc(Ignored, func(pattern string) bool {
		subject := name
		if rest, anyDepth := strings.CutPrefix(pattern, "**/"); anyDepth {
			pattern, subject = rest, path.Base(name)
		}
		match, _ := path.Match(pattern, subject)
		return match
	})
}

func generated(fsys fs.FS, dir string) bool {
	return slices.ContainsFunc(generatedMarks, func(mark string) bool { return files.Exists(fsys, path.Join(dir, mark)) })
}
