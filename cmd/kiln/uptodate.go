package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// receipt is the path of a file that holds the hash of the manifest which a build gave. It is named after
// all that the build depends on: this program with its locks, the request and the sources as they are now.
// It is empty for a build that also depends on the machine, and so is never up to date.
type receipt string

func newReceipt(r *request.Request, env stage.Env) (receipt, error) {
	if !r.Repeatable() {
		return "", nil
	}
	program, err := files.SHA256(env.Self)
	if err != nil {
		return "", err
	}
	inputs := []any{program, r.Request, r.Toolchain}
	for _, source := range r.Sources {
		origin, err := stage.ReadOrigin(env, source.Recipe.Name)
		if err != nil {
			return "", err
		}
		inputs = append(inputs, origin)
	}
	key, err := json.Marshal(inputs)
	return receipt(filepath.Join(env.Cache.Receipts(), fmt.Sprintf("%x", sha256.Sum256(key)))), err
}

// covers reports whether out is that build's tree, with no file changed.
func (r receipt) covers(out string) bool {
	want, _ := os.ReadFile(string(r))
	if got, err := files.SHA256(filepath.Join(out, manifest.Path)); err != nil || got != string(want) {
		return false
	}
	m, err := manifest.Read(out)
	if err != nil {
		return false
	}
	found, err := manifest.ScanAgainst(out, m)
	return err == nil && slices.Equal(found, m.Files)
}

func (r receipt) write(out string) error {
	if r == "" {
		return nil
	}
	sum, err := files.SHA256(filepath.Join(out, manifest.Path))
	if err != nil {
		return err
	}
	return files.Write(string(r), []byte(sum))
}
