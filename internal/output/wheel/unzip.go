package wheel

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// Unzip extracts an archive's files into dir. It writes nothing if the archive exceeds a limit, or if any entry could
// lead outside dir.
func Unzip(ctx context.Context, archive, dir string) error {
	in, err := Open(archive)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := checkEntryPaths(in.Entries); err != nil {
		return err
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

func checkEntryPaths(entries []*zip.File) error {
	seen := map[string]bool{}
	for _, entry := range entries {
		name := filepath.Clean(entry.Name)
		switch {
		case !filepath.IsLocal(entry.Name) || strings.Contains(entry.Name, `\`):
			return fmt.Errorf("its entry %q would be written outside its directory", entry.Name)
		case entry.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("its entry %q is a symbolic link, which could lead outside its directory", entry.Name)
		case seen[name]:
			return fmt.Errorf("it has the entry %q twice", entry.Name)
		}
		seen[name] = true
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
