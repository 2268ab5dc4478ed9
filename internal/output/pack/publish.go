package pack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// Publish moves the tree's packages in the directory staged to out, on the same file system, and adds them to out's
// SumsFile. It returns their paths. Unless force is set, it moves nothing if a package would replace a different file,
// or if the release in out is of another commit.
func (t Tree) Publish(ctx context.Context, staged, out string, o Options, force bool) ([]string, error) {
	names, err := files.List(os.DirFS(staged))
	if err != nil {
		return nil, err
	}
	unlock, err := files.LockDir(ctx, out)
	defer unlock()
	if err != nil {
		return nil, err
	}
	sums, err := readSums(out)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		sum, err := files.SHA256(filepath.Join(staged, name))
		if err != nil {
			return nil, err
		}
		earlier, err := files.SHA256(filepath.Join(out, name))
		if err == nil && earlier != sum && !force {
			return nil, fmt.Errorf("%s exists, with other content: tell the packages apart with --version or --label, "+
				"or replace it with --force", filepath.Join(out, name))
		}
		sums.set(name, sum)
	}
	if !force {
		if err := t.checkRelease(ctx, out, o); err != nil {
			return nil, err
		}
	}
	if err := files.Write(filepath.Join(staged, SumsFile), sums.text()); err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range append(names, SumsFile) {
		if err := os.Rename(filepath.Join(staged, name), filepath.Join(out, name)); err != nil {
			return nil, err
		}
		paths = append(paths, filepath.Join(out, name))
	}
	return paths[:len(names)], nil
}
