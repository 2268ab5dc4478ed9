package pack

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// Every system's loader gives a binary the library of that name which the process has already, even if it is another
// wheel's. So a wheel has names of its own for the libraries that its binaries load.

// privateNames maps the path of each such library in dir to its path in the wheel.
func (t Tree) privateNames(ctx context.Context, dir, project string) (map[string]string, error) {
	if t.Promises.LibSuffix != "" {
		return nil, nil
	}
	binaries, err := ownBinaries(ctx, dir)
	if err != nil {
		return nil, err
	}
	identity, err := json.Marshal([]any{project, t.Manifest.Files})
	if err != nil {
		return nil, err
	}
	renamed := map[string]string{}
	for _, file := range binaries {
		for _, needed := range file.Needs {
			name := path.Join(t.Promises.Platform().OS.SharedDir, path.Base(needed))
			if sharedLibrary.MatchString(name) && files.Exists(os.DirFS(dir), name) {
				renamed[name] = privateName(name, identity)
			}
		}
	}
	return renamed, nil
}

// privateName keeps the name's length, so that the binaries change in no other way: lib/libggml.so.0 becomes
// lib/ggml-k7fa.so. A DLL's name has nothing to spare, so bin/ggml-base.dll becomes bin/ggml-7kfa.dll.
func privateName(name string, identity []byte) string {
	sum := sha256.Sum256(append([]byte(name), identity...))
	digits := strings.Repeat(new(big.Int).SetBytes(sum[:]).Text(36), len(name))[1:]
	if stem, isDLL := strings.CutSuffix(name, ".dll"); isDLL {
		// The digit keeps the name apart from those of Windows' own DLLs.
		replaced := min(4, len(path.Base(stem)))
		return stem[:len(stem)-replaced] + string('0'+sum[0]%10) + digits[:replaced-1] + ".dll"
	}
	stem, extension := path.Join(path.Dir(name), libraryName(name)), ".so"
	if path.Ext(name) == ".dylib" {
		extension = ".dylib"
	}
	if len(name)-len(stem+extension) > len("lib") {
		stem += "-"
	}
	return stem + digits[:len(name)-len(stem+extension)] + extension
}

// ownBinaries lists the linked files in dir, apart from the toolchain's.
func ownBinaries(ctx context.Context, dir string) ([]binary.File, error) {
	binaries, err := binary.ReadAll(ctx, dir, nil)
	return slices.DeleteFunc(binaries, func(file binary.File) bool {
		return file.Archive || strings.HasPrefix(file.Name, platform.RuntimeDir+"/")
	}), err
}

// rename moves libraries in dir, and has every binary follow.
func rename(ctx context.Context, dir string, paths map[string]string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names := map[string]string{}
	for from, to := range paths {
		names[path.Base(from)] = path.Base(to)
		if err := root.Rename(from, to); err != nil {
			return err
		}
	}
	binaries, err := ownBinaries(ctx, dir)
	if err != nil {
		return err
	}
	for _, file := range binaries {
		if err := binary.RenameLibraries(filepath.Join(dir, file.Name), names); err != nil {
			return err
		}
	}
	return nil
}

// aliases returns, for each original path of a renamed ELF library, a file that loads the library.
func aliases(dir string, renamed map[string]string) (map[string][]byte, error) {
	contents := map[string][]byte{}
	for original, private := range renamed {
		if path.Ext(private) != ".so" {
			continue
		}
		if !filepath.IsLocal(original) || !filepath.IsLocal(private) {
			return nil, fmt.Errorf("%s names a file outside the tree: get the package again", manifest.SubsetPath)
		}
		var err error
		contents[original], err = binary.AliasOf(filepath.Join(dir, private), path.Base(private))
		if err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// makePrivate renames the libraries in dir.
func makePrivate(ctx context.Context, dir string, renamed map[string]string) error {
	if err := rename(ctx, dir, renamed); err != nil {
		return err
	}
	contents, err := aliases(dir, renamed)
	for name, content := range contents {
		err = errors.Join(err, files.Create(filepath.Join(dir, name), bytes.NewReader(content), 0o755))
	}
	return err
}

// withOriginalNames returns a tree with the files that its manifest has the hashes of. It changes the tree only if the
// tree is inside scratch, and otherwise makes scratch a copy.
func withOriginalNames(ctx context.Context, tree, scratch string) (string, error) {
	subset, _ := manifest.ReadSubset(tree) // the audit reports a damaged file
	if len(subset.Renamed) == 0 {
		return tree, nil
	}
	if _, isInside := files.Within(scratch, tree); !isInside {
		if err := files.CopyAll(scratch, ctxio.DirFS(ctx, tree)); err != nil {
			return "", err
		}
		tree = scratch
	}
	contents, err := aliases(tree, subset.Renamed)
	if err != nil {
		return "", err
	}
	for name, want := range contents {
		// The library is about to replace this file, so the audit would not see it.
		if sum, _ := files.SHA256(filepath.Join(tree, name)); sum != fmt.Sprintf("%x", sha256.Sum256(want)) {
			return "", fmt.Errorf("%s is missing or has been changed: get the package again", name)
		}
	}
	original := map[string]string{}
	for from, to := range subset.Renamed {
		original[to] = from
	}
	return tree, rename(ctx, tree, original)
}
