package archive

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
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
	streamed := path + ".streamed"
	defer os.Remove(streamed)
	if err := write(streamed, newZipEncoder, fsys, entriesNamed(names)); err != nil {
		return err
	}
	return copyWithoutDescriptors(path, streamed)
}

// copyWithoutDescriptors moves each entry's size and checksum from after its content to its header. PyPI refuses a
// wheel otherwise, and archive/zip can write such a header only for content that is compressed already.
func copyWithoutDescriptors(dst, src string) error {
	const hasDescriptor = 0x8
	in, err := zip.OpenReader(src)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(dst)
	if err != nil {
		return err
	}
	defer out.Close()
	writer := zip.NewWriter(out)
	for _, entry := range in.File {
		// Only a descriptor has room for the size of a file of 4 GiB.
		if max(entry.UncompressedSize64, entry.CompressedSize64) < math.MaxUint32 {
			entry.Flags &^= hasDescriptor
		}
		entry.Extra = nil // it can have the old offset
		if err := writer.Copy(entry); err != nil {
			return err
		}
	}
	return errors.Join(writer.Close(), out.Close())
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
	header.SetMode(m.mode)
	out, err := e.CreateHeader(header)
	if err != nil || m.link == "" {
		return out, err
	}
	_, err = io.WriteString(out, m.link)
	return out, err
}
