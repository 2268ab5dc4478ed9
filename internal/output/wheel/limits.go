package wheel

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"

	"github.com/dustin/go-humanize"
)

// The limits of a wheel or zip file. A GPU build of PyTorch has about 20,000 entries, and unpacks to several GB.
const (
	MaxEntries = 200_000
	// MaxListSize bounds the zip's central directory, which archive/zip loads before the entries can be counted.
	MaxListSize     = 32 << 20
	MaxUnpackedSize = 32 << 30
)

// entryLimits has lower size limits for the entries that kiln reads into memory. The patterns ignore case, because
// the default file system of macOS does.
var entryLimits = []struct {
	name *regexp.Regexp
	size uint64
}{
	{regexp.MustCompile(`(?i)^[^/]*\.dist-info/METADATA$`), 8 << 20},
	{regexp.MustCompile(`(?i)^[^/]*\.dist-info/WHEEL$`), 64 << 10},
	{regexp.MustCompile(`(?i)^` + regexp.QuoteMeta(torchVersionFile) + `$`), 1 << 20},
}

// Archive is an open wheel or zip file that is within the limits.
type Archive struct {
	io.Closer
	Entries []*zip.File
}

// Open reads the list of an archive's entries, and rejects an archive that exceeds a limit. The sizes in that list
// can be trusted, because archive/zip fails if an entry is larger than its listed size.
func Open(archive string) (*Archive, error) {
	in, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	entries, err := readList(in)
	if err != nil {
		in.Close()
		return nil, err
	}
	return &Archive{Closer: in, Entries: entries}, nil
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
		size := entry.UncompressedSize64
		for _, limit := range entryLimits {
			if size > limit.size && limit.name.MatchString(path.Clean(entry.Name)) {
				return fmt.Errorf("its entry %q has %s, over the limit of %s",
					entry.Name, humanize.IBytes(size), humanize.IBytes(limit.size))
			}
		}
		if size > MaxUnpackedSize-total {
			return fmt.Errorf("its unpacked size is over the limit of %s", humanize.IBytes(MaxUnpackedSize))
		}
		total += size
	}
	return nil
}
