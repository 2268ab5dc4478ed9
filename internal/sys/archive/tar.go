package archive

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// WriteTar writes every file and symbolic link of fsys to a tar file, in the order of files.List.
func WriteTar(path string, fsys fs.FS) error {
	names, err := files.List(fsys)
	if err != nil {
		return err
	}
	return WriteTarEntries(path, fsys, entriesNamed(names))
}

// WriteTarEntries writes the given entries of fsys to a tar file, in the given order.
func WriteTarEntries(path string, fsys fs.FS, entries []Entry) error {
	return write(path, newTarEncoder, fsys, entries)
}

// WriteTarGzip is like WriteTarEntries, but compresses the file.
func WriteTarGzip(path string, fsys fs.FS, entries []Entry) error {
	return write(path, newGzipEncoder, fsys, entries)
}

type gzipEncoder struct {
	encoder
	compressed *gzip.Writer
}

func newGzipEncoder(out io.Writer) encoder {
	compressed := gzip.NewWriter(out)
	return gzipEncoder{newTarEncoder(compressed), compressed}
}

func (e gzipEncoder) Close() error {
	if err := e.encoder.Close(); err != nil {
		return err
	}
	return e.compressed.Close()
}

type tarEncoder struct{ *tar.Writer }

func newTarEncoder(out io.Writer) encoder { return tarEncoder{tar.NewWriter(out)} }

func (tarEncoder) storesLinks() bool { return true }

func (e tarEncoder) begin(m member) (io.Writer, error) {
	header := &tar.Header{Name: m.name, Size: m.size, Mode: int64(m.mode.Perm()), ModTime: m.modTime}
	switch m.mode.Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname = m.link
	}
	return e.Writer, e.WriteHeader(header)
}

// ExtractTar extracts an archive that WriteTar wrote into dir. Do not use it for archives from other sources: it has
// no size limits, and does not check where symbolic links point.
func ExtractTar(path, dir string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	reader := tar.NewReader(in)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the entry %q of %s would be written outside its directory", header.Name, path)
		}
		if err := extractMember(filepath.Join(dir, header.Name), header, reader); err != nil {
			return err
		}
	}
}

func extractMember(dst string, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return os.MkdirAll(dst, 0o755)
	case tar.TypeSymlink:
		return files.Symlink(header.Linkname, dst)
	default:
		return files.Create(dst, content, header.FileInfo().Mode())
	}
}
