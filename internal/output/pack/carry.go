package pack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// This file puts a tree's shared libraries into a binding's package.

// Carrier is a binding's package.
type Carrier struct {
	// Dir has the package's files, and Project is its name.
	Dir, Project string
	// Libraries is the directory, beside a binary, in which the binary finds its libraries.
	Libraries string
}

// Carry gives the package's binaries the libraries that they load, and the plugins. It returns the directories that it
// has filled.
func (t Tree) Carry(ctx context.Context, c Carrier) ([]string, error) {
	binaries, err := ownBinaries(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	needs := map[string][]string{}
	for _, file := range binaries {
		dir := path.Join(path.Dir(file.Name), c.Libraries)
		needs[dir] = append(needs[dir], file.Needs...)
	}
	var filled []string
	renamed := map[string]string{}
	for _, dir := range slices.Sorted(maps.Keys(needs)) {
		copied, err := t.copyLibraries(ctx, filepath.Join(c.Dir, dir), c.Project, needs[dir])
		if err != nil {
			return nil, err
		}
		if len(copied) > 0 {
			filled = append(filled, dir)
		}
		maps.Copy(renamed, copied)
	}
	for _, file := range binaries {
		if err := binary.RenameLibraries(filepath.Join(c.Dir, file.Name), withoutUnchanged(renamed)); err != nil {
			return nil, err
		}
	}
	if binaries, err = ownBinaries(ctx, c.Dir); err != nil {
		return nil, err
	}
	return filled, binary.CheckEngineSymbols(c.Dir, binaries)
}

// CarryAll puts every shared library into a Python package, with a module that loads them through ctypes. It returns
// the directory that it has filled.
func (t Tree) CarryAll(ctx context.Context, c Carrier, pythonPackage string) (string, error) {
	runtime, _, _ := t.split()
	runtime, _ = t.withoutLinks(runtime)
	var wanted []string
	for _, name := range runtime {
		if libraryName(name) != "" {
			wanted = append(wanted, path.Base(name))
		}
	}
	if wanted == nil {
		return "", errors.New("the wheel has nothing compiled, and ctypes cannot load a static tree: " +
			"build the tree with --shared or --single-library")
	}
	dir := path.Join(pythonPackage, c.Libraries)
	copied, err := t.copyLibraries(ctx, filepath.Join(c.Dir, dir), c.Project, wanted)
	if err != nil {
		return "", err
	}
	paths := map[string]string{}
	for _, name := range wanted {
		paths[path.Join(t.Promises.Platform().OS.SharedDir, name)] = copied[name]
	}
	code, err := t.moduleCode(c.Libraries, ".", paths, false)
	if err != nil {
		return "", err
	}
	return dir, files.Write(filepath.Join(c.Dir, pythonPackage, "_kiln_libs.py"), code)
}

func withoutUnchanged(names map[string]string) map[string]string {
	names = maps.Clone(names)
	maps.DeleteFunc(names, func(old, name string) bool { return old == name })
	return names
}

// copyLibraries copies those of the needed libraries that the tree has, with all that they load in turn. It maps each
// file's name in the tree to its name in dst.
func (t Tree) copyLibraries(ctx context.Context, dst, project string, needed []string) (map[string]string, error) {
	sharedDir := t.Promises.Platform().OS.SharedDir
	identity, err := json.Marshal([]any{project, t.Manifest.Files})
	if err != nil {
		return nil, err
	}
	found, copied := map[string]string{}, map[string]string{}
	for queue := slices.Clone(needed); len(queue) > 0; queue = queue[1:] {
		base := path.Base(queue[0])
		name := t.findLibrary(base)
		if name == "" || found[base] != "" {
			continue
		}
		library, err := binary.Read(ctx, t.Dir, name, false)
		if err != nil {
			return nil, err
		}
		found[base], copied[base] = name, base
		if path.Dir(name) == sharedDir && t.Promises.LibSuffix == "" && !t.isPlugin(name) {
			copied[base] = path.Base(privateName(name, identity))
		}
		for _, file := range library {
			queue = append(queue, file.Needs...)
		}
		if len(found) == 1 {
			queue = append(queue, slices.DeleteFunc(t.paths(), func(name string) bool { return !t.isPlugin(name) })...)
		}
	}
	for base, name := range found {
		file := filepath.Join(dst, copied[base])
		err = cmp.Or(err, os.RemoveAll(file), files.Copy(file, os.DirFS(t.Dir), name))
		if path.Dir(name) == sharedDir {
			err = cmp.Or(err, binary.RenameLibraries(file, withoutUnchanged(copied)))
		}
	}
	return copied, err
}

// findLibrary returns the path of a library that a package must carry, or "".
func (t Tree) findLibrary(base string) string {
	for _, dir := range []string{t.Promises.Platform().OS.SharedDir, platform.RuntimeDir} {
		if name := path.Join(dir, base); files.Exists(os.DirFS(t.Dir), name) && !cxxRuntime.MatchString(name) {
			return name
		}
	}
	return ""
}

// isPlugin reports whether ggml looks for a file by its name.
func (t Tree) isPlugin(name string) bool {
	library := strings.TrimSuffix(libraryName(name), "-"+t.Promises.LibSuffix)
	return t.Promises.Plugins() && strings.HasPrefix(library, "ggml-") && library != "ggml-base"
}

// copyPackages writes the files of a binding, which are packages already.
func (t Tree) copyPackages(ctx context.Context, out string, o Options) error {
	if o != (Options{}) {
		return errors.New("a binding's packages have their names and formats already: pack it without those flags")
	}
	for _, file := range t.Manifest.Files {
		if path.Dir(file.Path) != "." {
			continue
		}
		if err := files.Copy(filepath.Join(out, file.Path), t.audited(ctx), file.Path); err != nil {
			return err
		}
	}
	return nil
}
