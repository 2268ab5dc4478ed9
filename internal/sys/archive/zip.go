package archive

import (
	"archive/zip"
	"io"
	"io/fs"
	"time"

	"dagger/kiln/internal/sys/files"
)

// FixedTime is the time of every zip entry. It is one day after the earliest date that zip can store, so that it is
// valid in every time zone.
var FixedTime = time.Date(1980, 1, 2, 0, 0, 0, 0, time.UTC)

// WriteZip writes the named files of fsys to a zip file, in the given order. A name that ends in a slash adds a
// directory. Symbolic links are followed, because Python's installers cannot create links from a wheel.
func WriteZip(path string, fsys fs.FS, names []string) error {
	// Zip files are build outputs, so their mode must not depend on the umask. This also creates the parent directory.
	if err := files.Write(path, nil); err != nil {
		return err
	}
	return write(path, newZipEncoder, fsys, entriesNamed(names))
}

// WriteZipWithLinks writes the given entries to a zip file, and stores symbolic links as unzip expects them.
func WriteZipWithLinks(path string, fsys fs.FS, entries []Entry) error {
	withLinks := func(out io.Writer) encoder { return zipEncoder{Writer: zip.NewWriter(out), links: true} }
	return write(path, withLinks, fsys, entries)
}

type zipEncoder struct {
	*zip.Writer
	links bool
}

func newZipEncoder(out io.Writer) encoder { return zipEncoder{Writer: zip.NewWriter(out)} }

func (e zipEncoder) storesLinks() bool { return e.links }

func (e zipEncoder) begin(m member) (io.Writer, error) {
	header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: FixedTime}
	if m.link == "" {
		header.SetMode(m.mode)
		return e.CreateHeader(header)
	}
	header.SetMode(fs.ModeSymlink | 0o777)
	out, err := e.CreateHeader(header)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(out, m.link)
	return out, err
}
