package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// The limits of a manifest. Its size alone does not bound memory: the three bytes "{}," decode to a whole struct.
const (
	// MaxSize is in bytes. A manifest for a tree of 100,000 files fits.
	MaxSize = 32 << 20
	// MaxFiles is more files with a hash than MaxSize has room for.
	MaxFiles = 300_000
	// MaxValues counts the JSON values outside the list of files. A package of a lock has seven.
	MaxValues = 100_000
)

// CheckSize refuses a file that is too large to be a manifest.
func CheckSize(size int) error {
	if size > MaxSize {
		return overLimit(fmt.Sprintf("it is over %d MiB", MaxSize>>20))
	}
	return nil
}

func overLimit(what string) error {
	return fmt.Errorf("%s, the limit for a manifest: give the %s of an output", what, Path)
}

// counter counts what a manifest would decode to, and keeps none of it.
type counter struct {
	*json.Decoder
	files, values int
}

// checkCounts takes a valid JSON object.
func checkCounts(data []byte) error {
	c := counter{Decoder: json.NewDecoder(bytes.NewReader(data))}
	c.UseNumber()
	return c.countValue(0, "")
}

// countValue reads the next value. key is its name, if it is in an object.
func (c *counter) countValue(depth int, key string) error {
	c.values++
	if c.values > MaxValues {
		return overLimit(fmt.Sprintf("it has over %d values besides its files", MaxValues))
	}
	start, err := c.Token()
	if err != nil {
		return err
	}
	if _, nests := start.(json.Delim); !nests {
		return nil
	}
	for c.More() {
		switch {
		case start == json.Delim('{'):
			err = c.countField(depth + 1)
		// encoding/json matches a field's name in any case.
		case depth == 1 && strings.EqualFold(key, "files"):
			err = c.countFile()
		default:
			err = c.countValue(depth+1, "")
		}
		if err != nil {
			return err
		}
	}
	_, err = c.Token()
	return err
}

func (c *counter) countField(depth int) error {
	token, err := c.Token()
	if err != nil {
		return err
	}
	key, _ := token.(string)
	return c.countValue(depth, key)
}

// countFile need not look inside the entry, since a File holds no list.
func (c *counter) countFile() error {
	c.files++
	if c.files > MaxFiles {
		return overLimit(fmt.Sprintf("it lists over %d files", MaxFiles))
	}
	return c.Decode(new(json.RawMessage))
}
