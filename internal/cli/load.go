package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

func loadCache(ctx context.Context, options spec.Run, dir cache.Dir) error {
	from := string(options.Cache.From)
	if from == "" {
		return run.UsageError{"--from: name the directory that `kiln cache export` wrote"}
	}
	exports, err := findExports(from)
	if err != nil {
		return err
	}
	if len(exports) == 0 {
		fmt.Println("imported nothing: there is no export in", from)
	}
	for _, export := range exports {
		if err := load(ctx, dir, export); err != nil {
			return err
		}
	}
	return nil
}

// findExports returns dir if dir is an export, and otherwise the exports up to two levels below dir.
func findExports(dir string) ([]string, error) {
	isExport := func(path string) bool { return files.Exists(os.DirFS(path), ccache.Archive) }
	if isExport(dir) {
		return []string{dir}, nil
	}
	content, err := os.ReadDir(dir)
	content = slices.DeleteFunc(content, func(entry fs.DirEntry) bool { return manifest.IsIgnored(entry.Name()) })
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil, nil
	}
	// `kiln build --shard` writes a directory for each target.
	var exports []string
	for _, pattern := range []string{"*/", "*/*/"} {
		archives, _ := fs.Glob(os.DirFS(dir), pattern+ccache.Archive) // the pattern is valid
		for _, archive := range archives {
			exports = append(exports, filepath.Join(dir, filepath.Dir(archive)))
		}
	}
	if len(exports) == 0 {
		return nil, run.UsageError{fmt.Sprintf("--from: %s does not contain %s: "+
			"name the directory that `kiln cache export` wrote", dir, ccache.Archive)}
	}
	return exports, nil
}

func load(ctx context.Context, dir cache.Dir, export string) error {
	release, err := dir.Use()
	if err != nil {
		return err
	}
	entries, err := ccache.Store(dir.Ccache()).Import(ctx, export)
	// CI would restore the same damaged export on every run, and never get to write a new one.
	if errors.Is(err, ccache.ErrDamaged) {
		fmt.Printf("imported only %s: %v, so the next build compiles the rest\n", ccache.Describe(entries), err)
		err = nil
	} else if err == nil {
		fmt.Println("imported", ccache.Describe(entries))
	}
	return errors.Join(err, release())
}
