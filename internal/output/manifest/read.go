package manifest

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
)

// Read reads a tree's manifest.
func Read(tree string) (Manifest, error) { return ReadFile(filepath.Join(tree, Path)) }

// ReadFile reads a manifest, wherever it is kept.
func ReadFile(path string) (Manifest, error) {
	in, err := os.Open(path)
	if err != nil {
		return Manifest{}, fmt.Errorf("%w: give the output of a build by kiln", err)
	}
	defer in.Close()
	m, err := Decode(in)
	if err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode reads a manifest's text.
func Decode(in io.Reader) (m Manifest, err error) {
	data, err := io.ReadAll(io.LimitReader(files.DecodeText(in), MaxSize+1))
	if err != nil {
		return m, err
	}
	if err := CheckSize(len(data)); err != nil {
		return m, err
	}
	// The format is read first, since a later format may give any field another type.
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return m, fmt.Errorf("it is cut off or damaged (%w): copy it again from the output", err)
	}
	if head.Format > Format {
		return m, fmt.Errorf("it has format %d, and this kiln reads up to %d: upgrade kiln", head.Format, Format)
	}
	read, isKnown := readers[head.Format]
	if !isKnown {
		return m, fmt.Errorf("it is not a manifest of kiln's: give the %s of an output", Path)
	}
	if err := checkCounts(data); err != nil {
		return m, err
	}
	m, err = read(data)
	if err != nil {
		return m, fmt.Errorf("it is damaged (%w): copy it again from the output", err)
	}
	return m, nil
}

// readers has a reader for each format that kiln has ever written. Each reader returns today's types.
var readers = map[int]func([]byte) (Manifest, error){1: readFormat1}

func readFormat1(data []byte) (m Manifest, err error) {
	err = json.Unmarshal(data, &m)
	return m, err
}
