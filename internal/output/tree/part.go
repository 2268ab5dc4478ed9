// Package tree lays out what a build made as a relocatable lib/include tree. Each engine writes a part, and Assemble
// joins the parts.
package tree

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/sys/files"
)

// Part describes one engine's share of a tree. The part's files are in the directory that PartTree names.
type Part struct {
	Name      string    `json:"name"`
	Title     string    `json:"title"`
	Version   string    `json:"version"`
	Platform  string    `json:"platform"`
	Libraries []Library `json:"libraries"`
	Programs  []string  `json:"programs,omitempty"`
	// HasLinkDir says that the pkg-config files name manifest.LinkDir.
	HasLinkDir bool `json:"hasLinkDir,omitempty"`
	// Private is set for an engine on ggml.
	Private *PrivateSymbols `json:"private,omitempty"`
	ABI
}

// PrivateSymbols says which symbols of an engine's static libraries may be renamed.
type PrivateSymbols struct {
	// Suffix ends the new names.
	Suffix string `json:"suffix"`
	// CXXLibrary and Prefixes are PrivateCXX and Vendored of engine.OnGGML.
	CXXLibrary string   `json:"cxxLibrary,omitempty"`
	Prefixes   []string `json:"prefixes,omitempty"`
	// Archives lists the static libraries of vendored code that only the engine itself is meant to call.
	Archives []string `json:"archives,omitempty"`
}

// ABI is what ggml's step decides, and every engine must follow.
type ABI struct {
	GPUArchs []string `json:"gpuArchs,omitempty"`
	MaxName  int      `json:"maxName"`
}

// Library is a library of the tree, with everything that a consumer's build must pass for it.
type Library struct {
	Name string `json:"name"`
	// File is the file in lib/ that programs link. If File is an import library, DLL is the library itself, in bin/.
	File   string `json:"file"`
	DLL    string `json:"dll,omitempty"`
	Shared bool   `json:"shared"`
	// Links lists the tree's libraries and System lists the system's libraries, each in link order.
	Links   []string `json:"links,omitempty"`
	System  []string `json:"system,omitempty"`
	Defines []string `json:"defines,omitempty"`
	// FileNames has what follows -l for Name and for each of Links. That differs from the name with --lib-suffix.
	FileNames []string `json:"fileNames"`
	// CXXLibrary is set for a static library. It is the entry of System that a C++ compiler adds by itself.
	CXXLibrary string `json:"cxxLibrary,omitempty"`
	// OwnCXXLibrary says that CXXLibrary is in the tree, and so no compiler adds it.
	OwnCXXLibrary bool `json:"ownCXXLibrary,omitempty"`
	// CompileFlags and LinkFlags are any other options.
	CompileFlags []string `json:"compileFlags,omitempty"`
	LinkFlags    []string `json:"linkFlags,omitempty"`
	// Helpers lists include directories besides include/, relative to the tree.
	Helpers []string `json:"helpers,omitempty"`
}

const partFile = "part.json"

// PartTree is the directory in which the part in dir keeps its files.
func PartTree(dir string) string { return filepath.Join(dir, "tree") }

// ReadPart reads the description of the part in dir.
func ReadPart(dir string) (Part, error) { return files.ReadJSON[Part](filepath.Join(dir, partFile)) }

// Stage writes the part into dir. The targets must have been built from the source in src.
func (s *Selection) Stage(src, dir string, abi ABI) error {
	if err := s.copyBinaries(PartTree(dir)); err != nil {
		return err
	}
	return s.stageText(src, dir, abi)
}

// StagePlaceholder is Stage for targets that have not been built. The libraries are empty files, so an engine can be
// configured on the part and gets the same compile commands, but cannot be linked.
func (s *Selection) StagePlaceholder(src, dir string, abi ABI) error {
	for _, target := range s.libraries {
		if err := files.Write(filepath.Join(PartTree(dir), "lib", filepath.Base(target.Linked())), nil); err != nil {
			return err
		}
	}
	return s.stageText(src, dir, abi)
}

// stageText writes the headers, the packages and the part's description.
func (s *Selection) stageText(src, dir string, abi ABI) error {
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
	if s.privateHeaders {
		if err := headers.stagePrivate(s.promised[0].target); err != nil {
			return err
		}
	}
	part := s.describePart(headers, abi)
	if err := s.writeMetadata(root.FS(), out, part); err != nil {
		return err
	}
	return files.WriteJSON(filepath.Join(dir, partFile), part)
}

func (s *Selection) describePart(headers *headers, abi ABI) Part {
	part := Part{
		Name:     s.recipe.Name,
		Title:    s.recipe.Title,
		Version:  cmp.Or(s.project.Value("KILN_VERSION"), "0"),
		Platform: s.platform.Name,
		ABI:      abi,

		HasLinkDir: losesToOtherKind(s.platform, s.shared),
	}
	if onGGML := s.recipe.OnGGML; onGGML != nil {
		part.Private = &PrivateSymbols{Suffix: onGGML.Short, CXXLibrary: onGGML.PrivateCXX, Prefixes: onGGML.Vendored}
		part.Private.Archives = s.vendoredArchives()
	}
	for _, target := range s.libraries {
		library := s.describe(target)
		library.Helpers = headers.dirs(target)
		part.Libraries = append(part.Libraries, library)
	}
	for _, target := range s.programs {
		part.Programs = append(part.Programs, filepath.Base(target.File))
	}
	return part
}

func (s *Selection) copyBinaries(out string) error {
	for _, targets := range [][]*cmake.Target{s.libraries, s.plugins} {
		for _, target := range targets {
			if err := s.copyTarget(target, out); err != nil {
				return err
			}
		}
	}
	for _, target := range s.programs {
		dir, name := filepath.Split(target.File)
		if err := files.Copy(filepath.Join(out, "bin", name), os.DirFS(dir), name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) copyTarget(target *cmake.Target, out string) error {
	if target.Type != cmake.StaticLibrary {
		if err := copyLibrary(target.File, filepath.Join(out, s.platform.OS.SharedDir)); err != nil {
			return err
		}
	}
	if target.Type == cmake.StaticLibrary || target.ImportLibrary != "" {
		return copyLibrary(target.Linked(), filepath.Join(out, "lib"))
	}
	return nil
}

func (s *Selection) writeMetadata(source fs.FS, out string, part Part) error {
	if err := CopyLicences(source, filepath.Join(out, "share", "licenses", s.recipe.Title)); err != nil {
		return err
	}
	if s.recipe.IsGGML() {
		if err := writeGGMLPackage(out, part, s.project); err != nil {
			return err
		}
	}
	if onGGML := s.recipe.OnGGML; onGGML != nil {
		if err := writeEnginePackage(out, part, s.project, onGGML.OptionPrefix); err != nil {
			return err
		}
	}
	return writePackages(out, part)
}

// copyLibrary copies a library. For a shared library it also copies the symbolic links of the versioned names.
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
