package wheel

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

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

// writeZip archives those files of fsys, in that order. The same files always give the same bytes.
// A name that ends in a slash is a directory.
func writeZip(archive string, fsys fs.FS, names []string) (err error) {
	if err := files.Write(archive, nil); err != nil {
		return err
	}
	out, err := os.Create(archive)
	if err != nil {
		return err
	}
	w := zip.NewWriter(out)
	defer func() { err = errors.Join(err, w.Close(), out.Close()) }()
	for _, name := range names {
		if err := addEntry(w, fsys, name); err != nil {
			return err
		}
	}
	return nil
}

func addEntry(w *zip.Writer, fsys fs.FS, name string) error {
	// A day after the format's first, so that it is a valid time in every zone.
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 2, 0, 0, 0, 0, time.UTC)}
	if strings.HasSuffix(name, "/") {
		header.SetMode(fs.ModeDir | 0o755)
		_, err := w.CreateHeader(header)
		return err
	}
	in, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	header.SetMode(files.Mode(info.Mode()))
	entry, err := w.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, in)
	}
	return err
}
