package wheel

import (
	"context"
	"fmt"
	"path"
	"regexp"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/archive"
)

// entryLimits has lower size limits for the entries that kiln reads into memory. The patterns ignore case, because
// the default file system of macOS does.
var entryLimits = []struct {
	name *regexp.Regexp
	size uint64
}{
	{regexp.MustCompile(`(?i)^[^/]*\.dist-info/METADATA$`), 8 << 20},
	{regexp.MustCompile(`(?i)^[^/]*\.dist-info/RECORD$`), 64 << 20},
	{regexp.MustCompile(`(?i)^[^/]*\.dist-info/WHEEL$`), 64 << 10},
	{regexp.MustCompile(`(?i)^` + regexp.QuoteMeta(torchVersionFile) + `$`), 1 << 20},
}

// Open opens a wheel or zip file that is within archive's limits and within entryLimits.
func Open(file string) (*archive.Zip, error) {
	in, err := archive.OpenZip(file)
	if err != nil {
		return nil, err
	}
	for _, entry := range in.Entries {
		size := entry.UncompressedSize64
		for _, limit := range entryLimits {
			if size > limit.size && limit.name.MatchString(path.Clean(entry.Name)) {
				in.Close()
				return nil, fmt.Errorf("its entry %q has %s, over the limit of %s",
					entry.Name, humanize.IBytes(size), humanize.IBytes(limit.size))
			}
		}
	}
	return in, nil
}

// Unzip extracts a wheel or zip file into dir. It writes nothing if the file exceeds a limit, or if any entry could
// lead outside dir.
func Unzip(ctx context.Context, file, dir string) error {
	in, err := Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = in.Extract(ctx, dir, archive.NoLinks)
	return err
}
