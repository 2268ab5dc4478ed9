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
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/files"
)

// Copy describes a copy of a directory.
type Copy struct {
	// SHA256 covers the names, modes and contents of what was copied.
	SHA256 string
	// LeftOut names, each with the reason, the entries that were skipped and that a user may have meant to build.
	LeftOut []string
}

// Snapshot copies the source in src to dst, without what the patterns match. It only reads src.
// directories, if given, are the only ones to copy.
func Snapshot(src, dst string, ignored []string, dirs ...string) (Copy, error) {
	found, err := list(src, ignored, dirs)
	if err != nil {
		return Copy{}, explainUnreadable(src, err)
	}
	records, err := transfer(src, dst, found.entries, copyFile)
	sum := sha256.Sum256([]byte(strings.Join(records, "")))
	return Copy{SHA256: fmt.Sprintf("%x", sum), LeftOut: found.leftOut}, explainUnreadable(src, err)
}

func explainUnreadable(src string, err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	name, inside := files.Within(src, failure.Path)
	if !inside {
		return err
	}
	return fmt.Errorf("%s cannot be read: change its owner or its mode, or move it out of the source", name)
}

// Share is Snapshot between two of a build's own directories, with hard links. Whoever changes one of the files must replace it.
func Share(src, dst string) error {
	found, err := list(src, FirstIgnored, nil)
	if err != nil {
		return err
	}
	_, err = transfer(src, dst, found.entries, func(from, to string) (string, error) {
		if os.Link(from, to) == nil {
			return "", nil
		}
		return copyFile(from, to)
	})
	return err
}

// transfer gives dst those entries of src, and returns a record of each.
func transfer(src, dst string, entries []entry, file func(from, to string) (string, error)) ([]string, error) {
	// A directory's files are written in turn, since the kernel would have them wait for each other.
	byDir := map[string][]int{}
	for i, one := range entries {
		byDir[path.Dir(one.name)] = append(byDir[path.Dir(one.name)], i)
	}
	records := make([]string, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for dir, members := range byDir {
		group.Go(func() error {
			err := os.MkdirAll(filepath.Join(dst, dir), 0o755)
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
