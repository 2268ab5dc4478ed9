package manifest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/sys/ctxio"
)

const lostAndFound = "lost+found"

// IsIgnored reports whether a name is one that git, Finder or a file system leaves in an output directory.
// The name is slash-separated, and relative to the output.
func IsIgnored(name string) bool {
	return name == ".gitkeep" || name == ".gitignore" || name == lostAndFound || path.Base(name) == ".DS_Store"
}

// Scan describes every file of an output except the manifest.
func Scan(tree string) ([]File, error) { return ScanContext(context.Background(), tree) }

// ScanContext is like Scan, but stops when ctx is cancelled.
func ScanContext(ctx context.Context, tree string) ([]File, error) {
	return allOrNone(scan(ctx, tree, func(string, fs.DirEntry) bool { return false }))
}

// ScanAgainst is like Scan, but skips the bystanders that m does not list. It does not enter lost+found, which only
// root may read.
func ScanAgainst(tree string, m Manifest) ([]File, error) {
	return allOrNone(Survey(context.Background(), tree, m))
}

// Survey is like ScanAgainst, but goes on past unreadable files and directories, and returns their errors by path.
func Survey(ctx context.Context, tree string, m Manifest) (found []File, unreadable map[string]error, err error) {
	found, unreadable, err = scan(ctx, tree, func(name string, entry fs.DirEntry) bool {
		if entry.IsDir() {
			return name == lostAndFound
		}
		return IsIgnored(name) && !slices.ContainsFunc(m.Files, func(file File) bool { return file.Path == name })
	})
	return restoreOptionalLinks(found, m.Files), unreadable, err
}

// Actual describes the files that an output or an unpacked package has, and how they differ from its manifest m.
func Actual(ctx context.Context, dir string, m Manifest) (found []File, differences []string, err error) {
	m, _, err = Narrow(ctx, dir, m)
	if err != nil {
		return nil, nil, err
	}
	found, err = allOrNone(Survey(ctx, dir, m))
	return found, Differences(m.Files, found), err
}

func allOrNone(found []File, unreadable map[string]error, err error) ([]File, error) {
	if err != nil {
		return nil, err
	}
	if len(unreadable) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(unreadable)))
		return nil, unreadable[first]
	}
	return found, nil
}

func scan(ctx context.Context, tree string, skip func(string, fs.DirEntry) bool) ([]File, map[string]error, error) {
	var found []File
	unreadable := map[string]error{}
	err := fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			unreadable[name] = err
			return fs.SkipDir
		case entry.IsDir() && skip(name, entry):
			return fs.SkipDir
		case entry.IsDir() || name == Path || skip(name, entry):
			return nil
		}
		file, err := describe(ctx, filepath.Join(tree, name))
		if err != nil {
			unreadable[name] = err
		} else {
			file.Path = name
			found = append(found, file)
		}
		return ctx.Err()
	})
	return found, unreadable, err
}

func describe(ctx context.Context, path string) (File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return File{}, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		link, err := os.Readlink(path)
		return File{Link: link}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is neither a file nor a link: remove it", path)
	}
	sum, err := ctxio.SHA256(ctx, path)
	return File{SHA256: sum, Size: info.Size(), Executable: info.Mode()&0o100 != 0}, err
}
