package wheel

import (
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
)

// These rules are those of PyPI's upload handler, in warehouse/forklift.

// MaxSummary is the most characters that PyPI takes in a Summary.
const MaxSummary = 512

var metadataVersions = []string{"1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "2.5"}

// CheckMetadata refuses metadata that no index should take.
func (w *Wheel) CheckMetadata() error {
	metadata, err := w.readHeaders("METADATA")
	if err != nil {
		return err
	}
	version := metadata.Get("Metadata-Version")
	switch {
	case !slices.Contains(metadataVersions, version):
		return fmt.Errorf("its Metadata-Version %.20q is not one that PyPI knows", version)
	case utf8.RuneCountInString(metadata.Get("Summary")) > MaxSummary:
		return fmt.Errorf("its Summary is over PyPI's limit of %d characters", MaxSummary)
	case binary.Older(version, "2.4"):
		return nil // License-File has no defined place yet
	}
	for _, name := range metadata["License-File"] {
		if !files.Exists(os.DirFS(w.Dir), path.Join(w.Info, "licenses", name)) {
			return fmt.Errorf("it lacks its License-File %.200q", name)
		}
	}
	return nil
}

// MaxSize is the most bytes that PyPI takes in a file, until a project has asked for more.
const MaxSize = 100 << 20

// PyPIRefusal says why PyPI would refuse a wheel that other indexes take, or returns "".
func (w *Wheel) PyPIRefusal() (string, error) {
	metadata, err := w.readHeaders("METADATA")
	if err != nil {
		return "", err
	}
	for _, requirement := range metadata["Requires-Dist"] {
		if name, _, _ := strings.Cut(requirement, ";"); strings.Contains(name, "@") {
			name, _, _ = strings.Cut(name, "@") // the address can have a password
			return "it requires " + strings.TrimSpace(name) + " from a URL", nil
		}
	}
	return w.Name.PyPIRefusal(), nil
}

// CheckRecord refuses a wheel whose files are not those of its RECORD, which Pack has written.
func (w *Wheel) CheckRecord(ctx context.Context) error {
	record := path.Join(w.Info, "RECORD")
	in, err := os.DirFS(w.Dir).Open(record)
	if err != nil {
		return err
	}
	defer in.Close()
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil {
		return fmt.Errorf("its RECORD: %w", err)
	}
	recorded := map[string][]string{}
	for _, row := range rows {
		recorded[row[0]] = row
	}
	delete(recorded, record)
	names, err := w.namesToPack(record)
	if err != nil {
		return err
	}
	for _, name := range names {
		row, err := w.recordRow(ctx, name)
		if err != nil {
			return err
		}
		if !slices.Equal(row, recorded[name]) {
			return fmt.Errorf("its file %.200q is not as its RECORD says", name)
		}
		delete(recorded, name)
	}
	if len(recorded) > 0 {
		return fmt.Errorf("it lacks the file %.200q", slices.Min(slices.Collect(maps.Keys(recorded))))
	}
	return nil
}

var pypiPlatform = regexp.MustCompile(`^(any|win_amd64|(many|musl)linux_\d+_\d+_(x86_64|aarch64)|` +
	`macosx_(10_\d+|(1[1-5]|26)_0)_(arm64|x86_64|universal2))$`)

// PyPIRefusal says why PyPI would refuse a wheel of this name, or returns "".
func (n Name) PyPIRefusal() string {
	if _, local, isLocal := strings.Cut(n.Version, "+"); isLocal {
		return "its version has the local part +" + local
	}
	for _, tag := range n.Platforms {
		if !pypiPlatform.MatchString(tag) {
			return "its platform tag is " + tag
		}
	}
	return ""
}
