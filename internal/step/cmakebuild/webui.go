package cmakebuild

import (
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/sys/files"
)

// checkWebUI refuses a staged part that lacks the user's web UI.
func (b *compilation) checkWebUI() error {
	if b.origin.WebUI == "" {
		return nil
	}
	dir := tree.PartTree(b.part())
	names, err := files.List(os.DirFS(dir))
	if err != nil {
		return err
	}
	var binaries []string
	for _, name := range names {
		// What is only in a static library has not reached a program.
		isShared := filepath.Dir(name) == "lib" && filepath.Ext(name) != ".a"
		if isShared || strings.HasPrefix(name, "bin/") {
			binaries = append(binaries, filepath.Join(dir, name))
		}
	}
	ui := os.DirFS(filepath.Join(b.source(), b.recipe.OnGGML.WebUIDir))
	return b.recipe.OnGGML.CheckWebUI(b.project, ui, binaries)
}
