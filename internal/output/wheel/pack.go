package wheel

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// Pack writes the wheel file into dir, with the tags of w.Name and a new RECORD, and returns the file's path.
func (w *Wheel) Pack(ctx context.Context, dir string) (string, error) {
	if err := w.writeTags(); err != nil {
		return "", err
	}
	record := path.Join(w.Info, "RECORD")
	names, err := w.namesToPack(record)
	if err != nil {
		return "", err
	}
	if err := w.writeRecord(ctx, record, names); err != nil {
		return "", err
	}
	wheelPath := filepath.Join(dir, w.String())
	return wheelPath, archive.WriteZip(wheelPath, ctxio.DirFS(ctx, w.Dir), append(names, record))
}

// namesToPack lists every file except the RECORD. The metadata comes last, as the wheel specification recommends.
func (w *Wheel) namesToPack(record string) ([]string, error) {
	names, err := files.List(os.DirFS(w.Dir))
	if err != nil {
		return nil, err
	}
	var content, metadata []string
	for _, name := range names {
		if !strings.HasPrefix(name, w.Info+"/") {
			content = append(content, name)
		} else if name != record {
			metadata = append(metadata, name)
		}
	}
	return slices.Concat(content, metadata), nil
}

var tagLine = regexp.MustCompile(`(?m)^Tag:.*\n?`)

// writeTags replaces the Tag lines of the WHEEL file with the tags of w.Name.
func (w *Wheel) writeTags() error {
	text, err := os.ReadFile(w.Path(w.Info, "WHEEL"))
	if err != nil {
		return err
	}
	text = tagLine.ReplaceAll(text, nil)
	text = append(bytes.TrimSpace(text), '\n')
	for _, python := range w.Pythons {
		for _, abi := range w.ABIs {
			for _, platform := range w.Platforms {
				text = fmt.Appendf(text, "Tag: %s-%s-%s\n", python, abi, platform)
			}
		}
	}
	return files.Write(w.Path(w.Info, "WHEEL"), text)
}

func (w *Wheel) writeRecord(ctx context.Context, record string, names []string) error {
	var rows [][]string
	for _, name := range names {
		row, err := w.recordRow(ctx, name)
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	// The RECORD lists itself without a hash or a size.
	rows = append(rows, []string{record, "", ""})
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	return files.Write(w.Path(record), text.Bytes())
}

// recordRow returns a file's name, hash and size.
func (w *Wheel) recordRow(ctx context.Context, name string) ([]string, error) {
	sum, err := ctxio.SHA256(ctx, w.Path(name))
	if err != nil {
		return nil, err
	}
	digest, err := hex.DecodeString(sum)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(w.Path(name))
	if err != nil {
		return nil, err
	}
	hash := "sha256=" + base64.RawURLEncoding.EncodeToString(digest)
	return []string{name, hash, strconv.FormatInt(info.Size(), 10)}, nil
}
