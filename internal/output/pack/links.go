package pack

import (
	"path"

	"dagger/kiln/internal/output/manifest"
)

// withoutLinks chooses from some of the tree's paths, for a package that has no symbolic links: a wheel cannot have
// any, and npm and Python's zipfile drop them. Each shared library keeps only the name that the loader asks for.
func (t Tree) withoutLinks(names []string) ([]string, manifest.Subset) {
	subset := manifest.Subset{Copies: t.sonameLinks()}
	isKept := map[string]bool{}
	for _, name := range names {
		isKept[name] = true
	}
	for _, file := range t.Manifest.Files {
		isKept[file.Path] = isKept[file.Path] && (file.Link == "" || subset.Copies[file.Path] != "")
	}
	for _, original := range subset.Copies {
		isKept[original] = false
	}
	var kept []string
	for _, name := range t.paths() {
		if isKept[name] {
			kept = append(kept, name)
		} else {
			subset.LeftOut = append(subset.LeftOut, name)
		}
	}
	return kept, subset
}

// sonameLinks maps each link in the middle of a chain, such as libggml.so.0, to the file at the chain's end.
func (t Tree) sonameLinks() map[string]string {
	targets, middle := map[string]string{}, map[string]string{}
	for _, file := range t.Manifest.Files {
		if file.Link != "" {
			targets[file.Path] = path.Join(path.Dir(file.Path), file.Link)
		}
	}
	for _, target := range targets {
		if targets[target] != "" {
			middle[target] = targets[target]
		}
	}
	return middle
}
