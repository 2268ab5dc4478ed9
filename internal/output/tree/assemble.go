package tree

import (
	"fmt"
	"os"

	"dagger/kiln/internal/sys/files"
)

// Assemble copies the parts in dirs into one tree, and returns their descriptions.
func Assemble(out string, dirs []string) ([]Part, error) {
	var parts []Part
	owners := map[string]string{}
	for _, dir := range dirs {
		part, err := ReadPart(dir)
		if err != nil {
			return nil, err
		}
		fsys := os.DirFS(PartTree(dir))
		names, err := files.List(fsys)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if owner, isTaken := owners[name]; isTaken {
				return nil, fmt.Errorf("both %s and %s have a file %s: build them into separate trees",
					owner, part.Title, name)
			}
			owners[name] = part.Title
		}
		if err := files.CopyAll(out, fsys); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, render(out, "lib/cmake/kiln/kiln-config.cmake", "kiln-config.cmake.tmpl", parts)
}
