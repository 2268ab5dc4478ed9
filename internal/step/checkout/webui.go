package checkout

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// WebUI says where the user's web UI goes in a source.
type WebUI struct {
	Dir string `json:"dir"`
	// SHA256, if set, is the hash that the web UI must have.
	SHA256 string `json:"sha256,omitempty"`
}

// addTo replaces the web UI in the private copy of a source, and returns the web UI's hash.
func (w WebUI) addTo(checkout string, env plan.Env) (string, error) {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if !files.Exists(root.FS(), path.Dir(w.Dir)) {
		return "", fmt.Errorf("this version has no %s, so it cannot embed --web-ui: "+
			"use a later version, or drop the flag", path.Dir(w.Dir))
	}
	if err := root.RemoveAll(w.Dir); err != nil {
		return "", err
	}
	copied, err := snapshotWebUI(env, filepath.Join(checkout, w.Dir))
	if err != nil {
		return "", err
	}
	if len(copied.LeftOut) > 0 {
		return "", errors.New("--web-ui: the server would lack " + copied.LeftOut[0])
	}
	return copied.SHA256, CheckHash("web UI", copied.SHA256, w.SHA256)
}

func snapshotWebUI(env plan.Env, dst string) (source.Copy, error) {
	return source.Snapshot(env.Path(plan.UserInput(spec.WebUIInput)), dst, source.IgnoredInWebUI)
}
