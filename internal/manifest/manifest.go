// Package manifest records how a tree was built and what it holds. It has no time, user or build directory in it,
// so the same build always gives the same manifest.
package manifest

import (
	"context"
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
)

// Path is the manifest's place in a tree.
const Path = "share/kiln/manifest.json"

// Format is the version of the manifest's layout. It changes only when a field's meaning does.
const Format = 1

// Manifest is the content of Path.
type Manifest struct {
	Format int `json:"format"`
	// Kiln is the version of kiln that built the output.
	Kiln      string          `json:"kiln,omitempty"`
	Request   Request         `json:"request"`
	Sources   []source.Origin `json:"sources"`
	Toolchain Toolchain       `json:"toolchain"`
	// Floor is set if the compilers came from a lock, or the output is a tree for macOS.
	Floor       *Floor `json:"floor,omitempty"`
	GGMLMaxName int    `json:"ggmlMaxName,omitempty"`
	Files       []File `json:"files"`
}

// PromisesLicences reports whether each library that the wheels bundle must have its licence. A machine's own library
// can be of no package that kiln knows.
func (m Manifest) PromisesLicences() bool {
	return m.Request.Wheels != nil && m.Request.Wheels.Revision > 0 && len(m.Toolchain.Tools) == 0
}

// Request is what was asked for, with every default filled in.
type Request struct {
	Command string `json:"command"`
	// Engines names those that are built on ggml.
	Engines []string `json:"engines,omitempty"`
	recipe.Settings
	CMakeArgs []string `json:"cmakeArgs,omitempty"`
	// Waived names the checks of the audit that may fail.
	Waived []string `json:"waived,omitempty"`
}

// Floor is the oldest system that a tree links and runs on.
type Floor struct {
	Glibc   string `json:"glibc,omitempty"`
	GLIBCXX string `json:"glibcxx,omitempty"`
	MacOS   string `json:"macos,omitempty"`
}

// Toolchain holds a locked toolchain's whole locks, or the versions of the machine's own tools.
type Toolchain struct {
	Name   string            `json:"name"`
	Lock   *images.Lock      `json:"lock,omitempty"`
	Addons []images.Lock     `json:"addons,omitempty"`
	Tools  map[string]string `json:"tools,omitempty"`
	// Pip lists the torch that a kernel was built against and its dependencies, if pip installed them.
	Pip []python.Installed `json:"pip,omitempty"`
}

// Locks lists the compilers' lock, if there is one, and then the others.
func (t Toolchain) Locks() []images.Lock {
	if t.Lock == nil {
		return t.Addons
	}
	return append([]images.Lock{*t.Lock}, t.Addons...)
}

// File is a file or a symbolic link of the tree.
type File struct {
	Path       string `json:"path"`
	SHA256     string `json:"sha256,omitempty"`
	Size       int64  `json:"size,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Link       string `json:"link,omitempty"`
}

// Write lists the tree's files in the manifest, and writes it into the tree.
func (m Manifest) Write(tree string) error { return m.WriteContext(context.Background(), tree) }

// WriteContext is Write that stops when ctx is cancelled.
func (m Manifest) WriteContext(ctx context.Context, tree string) (err error) {
	m.Format = Format
	m.Files, err = ScanContext(ctx, tree)
	if err != nil {
		return err
	}
	return files.WriteJSON(filepath.Join(tree, Path), m)
}
