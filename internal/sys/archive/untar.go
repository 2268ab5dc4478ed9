package archive

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"dagger/kiln/internal/sys/ctxio"
)

// ExtractTar extracts an archive that WriteTar wrote into dir. Do not use it for archives from other sources: it has
// no size limits, and its symbolic links may point anywhere.
func ExtractTar(path, dir string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := untar(in, dir, &checker{links: anyLinks, unlimited: true}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// ExtractTarGzip extracts an untrusted .tar.gz into dir, and returns the clean names of its entries. A tar file has no
// list of entries, so the entries before a refused one are already written.
func ExtractTarGzip(ctx context.Context, path, dir string, links Links) ([]string, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	plain, err := gzip.NewReader(ctxio.Reader(ctx, in))
	if err != nil {
		return nil, err
	}
	c := &checker{links: links}
	if err := untar(plain, dir, c); err != nil {
		return nil, err
	}
	// gzip's checksum comes after the padding.
	_, err = io.Copy(io.Discard, io.LimitReader(plain, 1<<20))
	return c.names, err
}

func untar(in io.Reader, dir string, c *checker) error {
	return extract(dir, func(add func(member) error) error {
		for reader := tar.NewReader(in); ; {
			header, err := reader.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			// Without the clones, a name keeps its extended header of up to 1 MB in memory.
			m := member{
				name: strings.Clone(header.Name), link: strings.Clone(header.Linkname),
				mode: header.FileInfo().Mode(), size: header.Size, content: io.NopCloser(reader),
			}
			if header.Typeflag == tar.TypeLink {
				// archive/tar describes a hard link as an empty file.
				m.mode = fs.ModeIrregular
			}
			if err := c.check(m); err != nil {
				return err
			}
			if err := add(m); err != nil {
				return err
			}
		}
	})
}
