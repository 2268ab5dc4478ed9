package pack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// Publish moves the tree's packages in the directory staged to out, on the same file system, and adds them to out's
// SumsFile. It reports what it does to log. Unless force is set, it moves nothing if a package would replace a
// different file, or if the release in out is of another commit.
func (t Tree) Publish(ctx context.Context, staged, out string, o Options, force bool, log io.Writer) error {
	names, err := files.List(os.DirFS(staged))
	if err != nil {
		return err
	}
	unlock, err := files.LockDir(ctx, out)
	defer unlock()
	if err != nil {
		return err
	}
	sums, err := readSums(out)
	if err != nil {
		return err
	}
	for _, name := range names {
		sum, err := files.SHA256(filepath.Join(staged, name))
		if err != nil {
			return err
		}
		earlier, err := files.SHA256(filepath.Join(out, name))
		if err == nil && earlier != sum && !force {
			return fmt.Errorf("%s exists, with other content: tell the packages apart with --version or --label, "+
				"or replace it with --force", filepath.Join(out, name))
		}
		sums.set(name, sum)
	}
	if !force {
		if err := t.checkRelease(ctx, out, o); err != nil {
			return err
		}
	}
	if err := files.Write(filepath.Join(staged, SumsFile), sums.text()); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(staged, name), filepath.Join(out, name)); err != nil {
			return err
		}
		fmt.Fprintln(log, "wrote   ", filepath.Join(out, name))
	}
	for _, line := range sums.dropped {
		fmt.Fprintf(log, "dropped  the line of a package that is gone from %s: %s\n", SumsFile, line)
	}
	return os.Rename(filepath.Join(staged, SumsFile), filepath.Join(out, SumsFile))
}

// ReplaceRelease moves the files in staged to out, and returns their names. It first removes the packages of an earlier
// release, which would otherwise be uploaded again: those that out's SumsFile lists with their hashes.
func ReplaceRelease(out, staged string) ([]string, error) {
	earlier, err := readSums(out)
	if err != nil {
		return nil, err
	}
	for name, lines := range earlier.lines {
		sum, err := files.SHA256(filepath.Join(out, name))
		if err == nil && lines[0] == sum+"  "+name && ownLine.MatchString(lines[0]) {
			if err := os.Remove(filepath.Join(out, name)); err != nil {
				return nil, err
			}
		}
	}
	names, err := files.List(os.DirFS(staged))
	err = cmp.Or(err, os.MkdirAll(out, 0o755))
	for _, name := range names {
		err = cmp.Or(err, os.Rename(filepath.Join(staged, name), filepath.Join(out, name)))
	}
	return names, err
}
