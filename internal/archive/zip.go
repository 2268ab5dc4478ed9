package archive

import (
	"archive/zip"
	"io"
	"io/fs"
	"time"

	"dagger/kiln/internal/files"
)

// zipTime is the time of every zip entry. It is one day after the earliest date that zip can store, so that it is
// valid in every time zone.
var zipTime = time.Date(1980, 1, 2, 0, 0, 0, 0, time.UTC)

// WriteZip writes the named files of fsys to a zip file, in the given order. A name that ends in a slash adds a
// directory. Symbolic links are followed, because Python's installers cannot create links from a wheel.
func WriteZip(path string, fsys fs.FS, names []string) error {
	// Zip files are build outputs, so their mode must not depend on the umask. This also creates the parent directory.
	if err := files.Write(path, nil); err != nil {
		return err
	}
	return write(path, newZipEncoder, fsys, entriesNamed(names))
}

type zipEncoder struct{ *zip.Writer }

func newZipEncoder(out io.Writer) encoder { return zipEncoder{zip.NewWriter(out)} }

func (zipEncoder) storesLinks() bool { return false }

func (e zipEncoder) begin(m member) (io.Writer, error) {
	header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: zipTime}
	header.SetMode(m.mode)
	return e.CreateHeader(header)
}
