package python

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/sys/files"
)

// Installed is a package that pip installed. SHA256 is the hash of the archive that pip installed the package from.
type Installed struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256,omitempty"`
}

// Pin returns the requirement for exactly this version.
func (i Installed) Pin() string { return i.Name + "==" + i.Version }

// report is the part of the output of `pip install --report` that kiln reads.
type report struct {
	Install []struct {
		Metadata struct{ Name, Version string }
		Download struct {
			Archive struct{ Hashes map[string]string } `json:"archive_info"`
		} `json:"download_info"`
	}
}

// Install installs requirements into the environment, and returns the added packages, sorted by name.
func (p Pip) Install(ctx context.Context, log io.Writer, requirements ...string) ([]Installed, error) {
	path := filepath.Join(p.Env.Dir, "pip-report.json")
	args := append([]string{"install", "--no-compile", "--report", path}, requirements...)
	if err := p.Run(ctx, log, args...); err != nil {
		return nil, err
	}
	result, err := files.ReadJSON[report](path)
	if err != nil {
		return nil, err
	}
	var installed []Installed
	for _, item := range result.Install {
		sum := item.Download.Archive.Hashes["sha256"]
		installed = append(installed, Installed{Name: item.Metadata.Name, Version: item.Metadata.Version, SHA256: sum})
	}
	slices.SortFunc(installed, func(a, b Installed) int { return cmp.Compare(a.Name, b.Name) })
	return installed, nil
}
