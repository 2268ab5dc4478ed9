package nvcc

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
)

// Store holds the compiled kernels of one toolkit. Its methods are called concurrently.
type Store interface {
	Get(key string) (content []byte, found bool)
	Put(key string, content []byte) error
}

// entryFormat is the version of entry. It is part of every key.
const entryFormat = 1

// entry is a kernel in the Store. It has no paths, so an entry from a remote cache cannot choose where it is written.
type entry struct {
	// Messages is what the optimizer and ptxas printed.
	Messages []byte
	Files    [][]byte
}

func pack(messages []byte, paths []string) ([]byte, error) {
	e := entry{Messages: messages}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		e.Files = append(e.Files, content)
	}
	var packed bytes.Buffer
	err := gob.NewEncoder(&packed).Encode(e)
	return packed.Bytes(), err
}

func unpack(packed []byte, paths []string) (messages []byte, err error) {
	var e entry
	if err := gob.NewDecoder(bytes.NewReader(packed)).Decode(&e); err != nil || len(e.Files) != len(paths) {
		return nil, fmt.Errorf("the cache's entry for %s is damaged: run `kiln cache prune --all`", paths)
	}
	for i, path := range paths {
		if err := os.WriteFile(path, e.Files[i], 0o644); err != nil {
			return nil, err
		}
	}
	return e.Messages, nil
}
