// Package tree stages what a build made as a relocatable lib/include tree. Each engine stages a part, and
// Assemble joins the parts.
package tree

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/recipe"
)

// Part describes one engine's share of a tree. Its files are in the directory that PartTree names.
type Part struct {
	Name      string    `json:"name"`
	Title     string    `json:"title"`
	Version   string    `json:"version"`
	Platform  string    `json:"platform"`
	Libraries []Library `json:"libraries"`
	Programs  []string  `json:"programs,omitempty"`
	ABI
}

// ABI is what ggml's stage settles, and every engine must follow.
type ABI struct {
	GPUArchs []string `json:"gpuArchs,omitempty"`
	MaxName  int      `json:"maxName"`
}

// Library is a staged library, with all that a user's build must pass for it.
type Library struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Shared bool   `json:"shared"`
	// Links lists the tree's libraries and System the machine's, each in link order.
	Links   []string `json:"links,omitempty"`
	System  []string `json:"system,omitempty"`
	Defines []string `json:"defines,omitempty"`
	// CompileFlags and LinkFlags are any other options.
	CompileFlags []string `json:"compileFlags,omitempty"`
	LinkFlags    []string `json:"linkFlags,omitempty"`
	// Helpers lists include directories besides include/, relative to the tree.
	Helpers []string `json:"helpers,omitempty"`
}

// PartTree is where the part in dir keeps its files.
func PartTree(dir string) string { return filepath.Join(dir, "tree") }

// ReadPart reads the description of the part in dir.
func ReadPart(dir string) (Part, error) { return files.ReadJSON[Part](filepath.Join(dir, "part.json")) }

// Selection is what to stage from one configured project.
type Selection struct {
	recipe   *recipe.Recipe
	platform string
	project  *cmake.Project
	// ggml is the part that the project was built on; it is empty for ggml itself.
	ggml Part
	// promised pairs the recipe's libraries with their targets; libraries adds what those link.
	promised          []promise
	libraries         []*cmake.Target
	programs, plugins []*cmake.Target
}

type promise struct {
	recipe.Library
	target *cmake.Target
}

// Stage writes the part into dir. The targets must have been built from the source in src.
func (s *Selection) Stage(src, dir string, abi ABI) error {
	root, err := os.OpenRoot(src)
	if err != nil {
		return err
	}
	defer root.Close()
	out := PartTree(dir)
	headers := newHeaders(root.FS(), src, out, s.recipe.Title)
	if err := headers.stage(s.promised); err != nil {
		return err
	}
	part := Part{Name: s.recipe.Name, Title: s.recipe.Title, Version: cmp.Or(s.project.Value("KILN_VERSION"), "0"), Platform: s.platform, ABI: abi}
	for _, target := range s.libraries {
		if err := copyLibrary(target.File, filepath.Join(out, "lib")); err != nil {
			return err
		}
		library := s.describe(target)
		library.Helpers = headers.dirs(target)
		part.Libraries = append(part.Libraries, library)
	}
	for _, target := range s.plugins {
		if err := copyLibrary(target.File, filepath.Join(out, "lib")); err != nil {
			return err
		}
	}
	for _, target := range s.programs {
		directory, name := filepath.Split(target.File)
		if err := files.Copy(filepath.Join(out, "bin", name), os.DirFS(directory), name); err != nil {
			return err
		}
		part.Programs = append(part.Programs, name)
	}
	return errors.Join(
		copyLicences(root.FS(), filepath.Join(out, "share", "licenses", s.recipe.Title)),
		writePackages(out, part, s.project),
		files.WriteJSON(filepath.Join(dir, "part.json"), part),
	)
}

// copyLibrary copies a library, and for a shared one the links that lead to it by way of its versioned names.
func copyLibrary(file, dst string) error {
	dir, name := filepath.Split(file)
	for name != "" {
		if err := files.CopyEntry(filepath.Join(dst, name), os.DirFS(dir), name); err != nil {
			return err
		}
		name, _ = os.Readlink(filepath.Join(dir, name)) // fails for the library itself
	}
	return nil
}
