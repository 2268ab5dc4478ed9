// Package wheel unpacks, repairs, checks and packs Python wheels. A wheel's file name is always derived from the
// wheel's metadata, so the name and the metadata cannot disagree.
package wheel

import (
	"context"
	"fmt"
	"io/fs"
	"net/mail"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Wheel is an unpacked wheel. To change the wheel's tags, change Name before calling Pack.
type Wheel struct {
	Name
	// Dir is the directory that holds the wheel's files.
	Dir string
	// Info is the name of the wheel's .dist-info directory.
	Info string
}

// Unpack unpacks a wheel into a new directory, and reads the wheel's name from its metadata.
func Unpack(ctx context.Context, wheelPath, dir string) (*Wheel, error) {
	if err := Unzip(ctx, wheelPath, dir); err != nil {
		return nil, err
	}
	return Read(dir)
}

// Read reads the name of a wheel that is unpacked in dir.
func Read(dir string) (*Wheel, error) {
	infos, err := fs.Glob(os.DirFS(dir), "*.dist-info")
	if err != nil || len(infos) != 1 {
		return nil, fmt.Errorf("it has %d .dist-info directories, but a wheel must have exactly one", len(infos))
	}
	w := &Wheel{Dir: dir, Info: infos[0]}
	w.Name, err = w.readName()
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Path returns the path on disk of a file in the wheel.
func (w *Wheel) Path(name ...string) string { return filepath.Join(w.Dir, filepath.Join(name...)) }

func (w *Wheel) readName() (Name, error) {
	metadata, err := w.readHeaders("METADATA")
	if err != nil {
		return Name{}, err
	}
	wheelHeaders, err := w.readHeaders("WHEEL")
	if err != nil {
		return Name{}, err
	}
	name := Name{Project: metadata.Get("Name"), Version: metadata.Get("Version")}
	for _, tag := range wheelHeaders["Tag"] {
		parts := strings.Split(tag, "-")
		if len(parts) == 3 {
			name.Pythons = append(name.Pythons, parts[0])
			name.ABIs = append(name.ABIs, parts[1])
			name.Platforms = append(name.Platforms, parts[2])
		}
	}
	// Parsing the file name normalizes the fields, and rejects metadata that would not give a valid file name.
	name, err = ParseName(name.String())
	if err != nil {
		return Name{}, fmt.Errorf("its metadata lacks a usable name, version or tag: %w", err)
	}
	return name, nil
}

// readHeaders parses a file in the .dist-info directory. These files use the format of email headers.
func (w *Wheel) readHeaders(name string) (mail.Header, error) {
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
