package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// Copy describes a copy of a source directory.
type Copy struct {
	// SHA256 is a hash of the names, modes and contents of the copied files.
	SHA256 string
	// LeftOut lists the skipped entries that the user may have meant to build, each with the reason and a remedy.
	LeftOut []string
}

// Snapshot copies the source in src to dst, except for the paths that match the ignored patterns. It never writes to
// src. If dirs are given, only these subdirectories are copied.
func Snapshot(src, dst string, ignored []string, dirs ...string) (Copy, error) {
	found, err := list(src, ignored, dirs)
	if err != nil {
		return Copy{}, explainUnreadable(src, err)
	}
	digests, err := files.CopyAndHash(dst, src, found.entries)
	if err != nil {
		return Copy{LeftOut: found.leftOut}, explainUnreadable(src, err)
	}
	return Copy{SHA256: treeHash(found.entries, digests), LeftOut: found.leftOut}, nil
}

// Hash identifies a directory that a build reads in place.
func Hash(ctx context.Context, dir string) (string, error) {
	found, err := list(dir, files.EditorFiles, nil)
	if err != nil {
		return "", explainUnreadable(dir, err)
	}
	digests := make([]files.Digest, len(found.entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, entry := range found.entries {
		if entry.Link != "" {
			continue
		}
		// The modes are left out: a zip loses them, and nothing here is run.
		group.Go(func() error {
			sum, err := ctxio.SHA256(ctx, filepath.Join(dir, entry.Name))
			digests[i].SHA256 = []byte(sum)
			return explainUnreadable(dir, err)
		})
	}
	err = group.Wait()
	return treeHash(found.entries, digests), err
}

// treeHash must never change its format: released manifests record this hash, and `kiln reproduce` compares it.
func treeHash(entries []files.Entry, digests []files.Digest) string {
	hash := sha256.New()
	for i, entry := range entries {
		if entry.Link != "" {
			fmt.Fprintf(hash, "link %s\x00%s\x00", entry.Link, entry.Name)
		} else {
			fmt.Fprintf(hash, "%o %x %s\x00", digests[i].Mode, digests[i].SHA256, entry.Name)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// explainUnreadable adds a remedy to a permission error for a path inside src.
func explainUnreadable(src string, err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	name, inside := files.Within(src, pathErr.Path)
	if !inside {
		return err
	}
	return fmt.Errorf("%s cannot be read: change its owner or its mode, or move it out of the source", name)
}

// Share is like Snapshot, but creates hard links, so use it only between two directories that the build owns. To
// change a shared file, use files.Replace: writing into the file would change it in both directories.
func Share(src, dst string) error {
	found, err := list(src, Ignored, nil)
	if err != nil {
		return err
	}
	return files.HardLink(dst, src, found.entries)
}
