package ccache

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The limits of an export. Export stays within these limits, and Import rejects an archive that exceeds them.
const (
	MaxEntries   = 500_000
	MaxEntrySize = 2 << 30
)

// exportable drops the entries that exceed the limits. It expects the most recently used entries first.
func exportable(entries []Entry) []Entry {
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Size > MaxEntrySize })
	return entries[:min(len(entries), MaxEntries)]
}

// checkLimits reads the headers that follow the format member, so that Import can reject an archive before writing
// anything.
func checkLimits(ctx context.Context, reader *tar.Reader) error {
	const remedy = "run `kiln cache export` again, or build without the export"
	for count := 1; ctx.Err() == nil; count++ {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return ErrDamaged
		case count > MaxEntries:
			return fmt.Errorf("the export is over the limit of %d entries: %s", MaxEntries, remedy)
		case isSparse(header):
			return fmt.Errorf("the export's entry %.80q is a sparse file, which is not allowed: %s",
				header.Name, remedy)
		case header.Size > MaxEntrySize:
			return fmt.Errorf("the export's entry %.80q is over the limit of %d GiB: %s",
				header.Name, MaxEntrySize>>30, remedy)
		}
	}
	return ctx.Err()
}

// isSparse reports whether a member is a sparse file. With sparse files, a small archive could fill the disk.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
