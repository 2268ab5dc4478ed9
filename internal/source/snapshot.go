package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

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
	records, err := transfer(src, dst, folders, copyFile)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(records, "")))), err
}

// Share is Snapshot between two of a build's own folders, with hard links. Whoever changes one of the files must replace it.
func Share(src, dst string) error {
	_, err := transfer(src, dst, []string{"."}, func(from, to string) (string, error) {
		if os.Link(from, to) == nil {
			return "", nil
		}
		return copyFile(from, to)
	})
	return err
}

// transfer gives dst what a build may read of src, and returns a record of each file and link, in a fixed order.
func transfer(src, dst string, folders []string, file func(from, to string) (string, error)) ([]string, error) {
	entries, err := readable(os.DirFS(src), folders)
	if err != nil {
		return nil, err
	}
	// A folder's files are written in turn, since the kernel would have them wait for each other.
	byFolder := map[string][]int{}
	for i, one := range entries {
		byFolder[path.Dir(one.name)] = append(byFolder[path.Dir(one.name)], i)
	}
	records := make([]string, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for folder, members := range byFolder {
		group.Go(func() error {
			err := os.MkdirAll(filepath.Join(dst, folder), 0o755)
			for n := 0; n < len(members) && err == nil; n++ {
				one, record := entries[members[n]], ""
				if to := filepath.Join(dst, one.name); one.link != "" {
					record, err = "link "+one.link+"\x00", os.Symlink(one.link, to)
				} else {
					record, err = file(filepath.Join(src, one.name), to)
				}
				records[members[n]] = record + one.name + "\x00"
			}
			return err
		})
	}
	return records, group.Wait()
}

// entry is a file, or a symbolic link if link is set.
type entry struct{ name, link string }

func readable(fsys fs.FS, folders []string) (entries []entry, err error) {
	take := func(name string, found fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case found.IsDir() && (ignored(name) || generated(fsys, name)):
			return fs.SkipDir
		case ignored(name):
		case found.Type().IsRegular():
			entries = append(entries, entry{name: name})
		case found.Type() == fs.ModeSymlink:
			// Not a link that leads out of the source: a build could write through it, and under Dagger it would lead nowhere.
			link, err := fs.ReadLink(fsys, name)
			if err == nil && !path.IsAbs(link) && filepath.IsLocal(path.Join(path.Dir(name), link)) {
				entries = append(entries, entry{name, link})
			}
			return err
		}
		return nil
	}
	for i := 0; i < len(folders) && err == nil; i++ {
		err = fs.WalkDir(fsys, folders[i], take)
	}
	return entries, err
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyFile returns the file's mode and hash, for which it reads it only once.
func copyFile(from, to string) (string, error) {
	in, err := os.Open(from)
	if err != nil {
		return "", err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return "", err
	}
	mode, hash := files.Mode(info.Mode()), sha256.New()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return "", err
	}
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, io.TeeReader(in, hash), buffer[:])
	return fmt.Sprintf("%o %x ", mode, hash.Sum(nil)), errors.Join(err, out.Chmod(mode), out.Close())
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
