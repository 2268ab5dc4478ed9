package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"os"
	"strings"

	"dagger/kiln/internal/sys/ctxio"
)

// ReadEntry calls read for the first wanted entry of a .tar.gz, or of a zip of any other name. It writes nothing.
func ReadEntry(ctx context.Context, path string, isWanted func(name string) bool, read func(io.Reader) error) error {
	if !strings.HasSuffix(path, ".tar.gz") {
		return readZipEntry(path, isWanted, read)
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	plain, err := gzip.NewReader(ctxio.Reader(ctx, in))
	if err != nil {
		return err
	}
	for entries := tar.NewReader(io.LimitReader(plain, MaxUnpackedSize)); ; {
		header, err := entries.Next()
		if err != nil {
			return err
		}
		if isWanted(header.Name) {
			return read(entries)
		}
	}
}

func readZipEntry(path string, isWanted func(name string) bool, read func(io.Reader) error) error {
	entries, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, entry := range entries.File {
		if !isWanted(entry.Name) {
			continue
		}
		in, err := entry.Open()
		if err != nil {
			return err
		}
		defer in.Close()
		return read(in)
	}
	return fs.ErrNotExist
}
