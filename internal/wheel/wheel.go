// Package wheel unpacks, repairs, checks and packs Python wheels. A wheel's file name is always made from its own
// metadata, so the two cannot disagree.
package wheel

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/mail"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/archive"
	"dagger/kiln/internal/ctxio"
	"dagger/kiln/internal/files"
)

// Wheel is an unpacked wheel. Pack writes its Name's tags into it.
type Wheel struct {
	Name
	Dir string
	// Info is the name of its .dist-info directory.
	Info string
}

// Unpack unpacks a wheel into a new directory, and reads its name from its metadata.
func Unpack(ctx context.Context, wheelPath, dir string) (*Wheel, error) {
	if err := Unzip(ctx, wheelPath, dir); err != nil {
		return nil, err
	}
	infos, err := fs.Glob(os.DirFS(dir), "*.dist-info")
	if err != nil || len(infos) != 1 {
		return nil, fmt.Errorf("it has %d .dist-info directories, and a wheel has one", len(infos))
	}
	w := &Wheel{Dir: dir, Info: infos[0]}
	metadata, err := w.headers("METADATA")
	if err != nil {
		return nil, err
	}
	about, err := w.headers("WHEEL")
	if err != nil {
		return nil, err
	}
	w.Project, w.Version = metadata.Get("Name"), metadata.Get("Version")
	for _, tag := range about["Tag"] {
		if parts := strings.Split(tag, "-"); len(parts) == 3 {
			w.Pythons, w.ABIs, w.Platforms = append(w.Pythons, parts[0]), append(w.ABIs, parts[1]), append(w.Platforms, parts[2])
		}
	}
	if w.Name, err = ParseName(w.String()); err != nil {
		return nil, fmt.Errorf("its metadata lacks a usable name, version or tag: %w", err)
	}
	return w, nil
}

// Path is that of one of its files.
func (w *Wheel) Path(name ...string) string { return filepath.Join(w.Dir, filepath.Join(name...)) }

func (w *Wheel) headers(name string) (mail.Header, error) {
	in, err := os.DirFS(w.Dir).Open(path.Join(w.Info, name))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	message, err := mail.ReadMessage(in)
	if err != nil {
		return nil, fmt.Errorf("its %s: %w", name, err)
	}
	return message.Header, nil
}

// Pack writes the wheel into a directory, with a new RECORD, and returns its path.
func (w *Wheel) Pack(ctx context.Context, dir string) (string, error) {
	if err := w.writeTags(); err != nil {
		return "", err
	}
	names, err := files.List(os.DirFS(w.Dir))
	if err != nil {
		return "", err
	}
	// The metadata goes last, as the format advises, and the RECORD last of all.
	record := path.Join(w.Info, "RECORD")
	var content, info []string
	for _, name := range names {
		if !strings.HasPrefix(name, w.Info+"/") {
			content = append(content, name)
		} else if name != record {
			info = append(info, name)
		}
	}
	names = slices.Concat(content, info)
	if err := w.writeRecord(ctx, record, names); err != nil {
		return "", err
	}
	wheelPath := filepath.Join(dir, w.String())
	return wheelPath, archive.WriteZip(wheelPath, ctxio.DirFS(ctx, w.Dir), append(names, record))
}

var tagLine = regexp.MustCompile(`(?m)^Tag:.*\n?`)

func (w *Wheel) writeTags() error {
	text, err := os.ReadFile(w.Path(w.Info, "WHEEL"))
	if err != nil {
		return err
	}
	text = append(bytes.TrimSpace(tagLine.ReplaceAll(text, nil)), '\n')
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
		sum, hashErr := ctxio.SHA256(ctx, w.Path(name))
		digest, hexErr := hex.DecodeString(sum)
		info, statErr := os.Stat(w.Path(name))
		if err := errors.Join(hashErr, hexErr, statErr); err != nil {
			return err
		}
		rows = append(rows, []string{name, "sha256=" + base64.RawURLEncoding.EncodeToString(digest), strconv.FormatInt(info.Size(), 10)})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(append(rows, []string{record, "", ""})); err != nil {
		return err
	}
	return files.Write(w.Path(record), text.Bytes())
}

// List returns the names of the wheels in a directory.
func List(dir string) ([]Name, error) {
	found, err := fs.Glob(os.DirFS(dir), "*.whl")
	names := make([]Name, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		names[i], err = ParseName(found[i])
	}
	return names, err
}

// Only returns the path of the one wheel in a directory.
func Only(dir string) (string, error) {
	found, err := fs.Glob(os.DirFS(dir), "*.whl")
	if err != nil || len(found) != 1 {
		return "", fmt.Errorf("one wheel was expected in %s, and there are %q", dir, found)
	}
	return filepath.Join(dir, found[0]), nil
}
