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

// The limits of an export. Export keeps within them, and Import refuses an archive that does not.
const (
	MaxEntries   = 500_000
	MaxEntrySize = 2 << 30
)

// exportable takes entries with the most recently used first.
func exportable(entries []Entry) []Entry {
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Size > MaxEntrySize })
	return entries[:min(len(entries), MaxEntries)]
}

// checkLimits reads only the headers after the format's, so that it refuses an archive before anything is written.
func checkLimits(ctx context.Context, r *tar.Reader) error {
	const remedy = "write it again with `kiln cache export`, or build without it"
	for count := 1; ctx.Err() == nil; count++ {
		header, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return ErrDamaged
		case count > MaxEntries:
			return fmt.Errorf("the export is over the limit of %d entries: %s", MaxEntries, remedy)
		case isSparse(header):
			return fmt.Errorf("the export's entry %.80q is sparse, and none may be: %s", header.Name, remedy)
		case header.Size > MaxEntrySize:
			return fmt.Errorf("the export's entry %.80q is over the limit of %d GiB: %s",
				header.Name, MaxEntrySize>>30, remedy)
		}
	}
	return ctx.Err()
}

// isSparse reports whether a member has holes, with which a small archive could fill the disk.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
