package archive

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"io/fs"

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
