package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/sys/files"
)

// receipt is the path of a file that holds the hash of the manifest which a build gave. The file is named after
// everything that the build depends on: this program with its locks, the request, and the sources as they are now.
// The path is empty for a build that also depends on the machine, and so is never up to date.
type receipt string

func newReceipt(command engine.Command, r spec.Resolved, env plan.Env) (receipt, error) {
	if !r.Repeatable() {
		return "", nil
	}
	program, err := files.SHA256(env.Self)
	if err != nil {
		return "", err
	}
	inputs := []any{program, command.Record(r.Build), r.Tools}
	for _, source := range r.Checkouts {
		origin, err := checkout.ReadOrigin(env, source.Engine)
		if err != nil {
			return "", err
		}
		inputs = append(inputs, origin)
	}
	if r.Tree != "" {
		tree, err := files.SHA256(filepath.Join(string(r.Tree), manifest.Path))
		if err != nil {
			return "", err
		}
		inputs = append(inputs, tree)
	}
	key, err := json.Marshal(inputs)
	return receipt(filepath.Join(env.Cache.Receipts(), fmt.Sprintf("%x", sha256.Sum256(key)))), err
}

// covers reports whether out is that build's tree, with no file changed.
func (r receipt) covers(out string) bool {
	want, _ := os.ReadFile(string(r))
	got, err := files.SHA256(filepath.Join(out, manifest.Path))
	if err != nil || got != string(want) {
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
