package archive

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/ctxio"
)

// MaxListSize bounds a zip's central directory, which archive/zip loads before the entries can be counted.
const MaxListSize = 32 << 20

// Zip is an open zip file that is within the limits.
type Zip struct {
	io.Closer
	Entries []*zip.File
}

// OpenZip reads the list of a zip's entries, and rejects a zip that exceeds a limit. The sizes in that list can be
// trusted, because archive/zip fails if an entry is larger than its listed size.
func OpenZip(path string) (*Zip, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	entries, err := readList(in)
	if err != nil {
		in.Close()
		return nil, err
	}
	return &Zip{Closer: in, Entries: entries}, nil
}

func readList(in *os.File) ([]*zip.File, error) {
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	limited := &listReader{in: in, remaining: MaxListSize}
	list, err := zip.NewReader(limited, info.Size())
	if limited.remaining < 0 {
		return nil, fmt.Errorf("its list of entries is over the limit of %s", humanize.IBytes(MaxListSize))
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a whole zip archive: %w", err)
	}
	limited.unlimited = true
	return list.File, checkLimits(list.File)
}

// listReader limits the total number of bytes read while archive/zip loads the central directory. The entries' content
// is later read through the same reader, with unlimited set.
type listReader struct {
	in        io.ReaderAt
	remaining int
	unlimited bool
}

func (r *listReader) ReadAt(p []byte, offset int64) (int, error) {
	if !r.unlimited {
		r.remaining -= len(p)
	}
	if r.remaining < 0 {
		return 0, io.EOF
	}
	return r.in.ReadAt(p, offset)
}

func checkLimits(entries []*zip.File) error {
	if len(entries) > MaxEntries {
		return fmt.Errorf("it has %d entries, over the limit of %d", len(entries), MaxEntries)
	}
	var total uint64
	for _, entry := range entries {
		if entry.UncompressedSize64 > MaxUnpackedSize-total {
			return errUnpackedSize
		}
		total += entry.UncompressedSize64
	}
	return nil
}

// Extract extracts the zip into dir, and returns the clean names of its entries. It checks every entry before it
// writes the first.
func (z *Zip) Extract(ctx context.Context, dir string, links Links) ([]string, error) {
	c := &checker{links: links}
	members := make([]member, len(z.Entries))
	for i, entry := range z.Entries {
		// The format forbids a backslash, and Windows takes it for a separator.
		if strings.Contains(entry.Name, `\`) {
			return nil, outsideError(entry.Name)
		}
		m, err := zipMember(entry)
		if err != nil {
			return nil, entryError(entry.Name, err)
		}
		if err := c.check(m); err != nil {
			return nil, err
		}
		members[i] = m
	}
	return c.names, extract(dir, func(add func(member) error) error {
		for i, m := range members {
			content, err := z.Entries[i].Open()
			if err != nil {
				return entryError(m.name, err)
			}
			m.content = io.NopCloser(ctxio.Reader(ctx, content))
			err = add(m)
			content.Close()
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// zipMember describes an entry, without its content. A zip stores the target of a symbolic link as the content.
func zipMember(entry *zip.File) (member, error) {
	m := member{name: entry.Name, mode: entry.Mode(), size: int64(entry.UncompressedSize64)}
	if m.mode.Type() != fs.ModeSymlink {
		return m, nil
	}
	if m.size > maxLinkSize {
		return m, errLinkSize
	}
	content, err := entry.Open()
	if err != nil {
		return m, err
	}
	defer content.Close()
	target, err := io.ReadAll(content)
	m.link = string(target)
	return m, err
}
