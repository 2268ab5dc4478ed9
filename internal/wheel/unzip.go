package wheel

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/ctxio"
	"dagger/kiln/internal/files"
)

// Unzip writes an archive's files below directory. It writes nothing if any entry could lead out of there,
// or the archive is past a limit.
func Unzip(ctx context.Context, archive, dir string) error {
	in, err := Open(archive)
	if err != nil {
		return err
	}
	defer in.Close()
	seen := map[string]bool{}
	for _, entry := range in.Entries {
		switch name := filepath.Clean(entry.Name); {
		case !filepath.IsLocal(entry.Name) || strings.Contains(entry.Name, `\`):
			return fmt.Errorf("its entry %q would be written outside its directory", entry.Name)
		case entry.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("its entry %q is a symbolic link, which could lead outside its directory", entry.Name)
		case seen[name]:
			return fmt.Errorf("it has the entry %q twice", entry.Name)
		default:
			seen[name] = true
		}
	}
	for _, entry := range in.Entries {
		if entry.Mode().IsDir() {
			continue
		}
		if err := extract(ctx, entry, dir); err != nil {
			return fmt.Errorf("its entry %q: %w", entry.Name, err)
		}
	}
	return nil
}

func extract(ctx context.Context, entry *zip.File, dir string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return files.Create(filepath.Join(dir, entry.Name), ctxio.Reader(ctx, content), files.Mode(entry.Mode()))
}
