package wheel

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// builtModule matches any name that a build backend gives to an extension module: its name for Python, and its ABI.
var builtModule = regexp.MustCompile(`^(\w+)(?:\.(abi3|cpython-[\w-]+|cp\d+t?-\w+))?\.(?:so|pyd|dll|dylib)$`)

// NameModules gives the extension modules the names under which Python imports them on the target, and the wheel the
// tags for those modules. A backend names both for the builder. NameModules returns the number of modules.
func (w *Wheel) NameModules(abi string, target *platform.Platform) (int, error) {
	names, err := files.List(os.DirFS(w.Dir))
	if err != nil {
		return 0, err
	}
	stems, isStable := map[string]string{}, slices.Contains(w.ABIs, "abi3")
	for _, name := range names {
		match := builtModule.FindStringSubmatch(path.Base(name))
		if match == nil {
			continue
		}
		content, err := os.ReadFile(w.Path(name))
		if err != nil {
			return 0, err
		}
		if bytes.Contains(content, []byte("PyInit_"+match[1])) {
			stems[name] = path.Join(path.Dir(name), match[1])
			isStable = isStable && !strings.HasPrefix(match[2], "cp")
		}
	}
	switch {
	case len(stems) == 0:
		w.Pythons, w.ABIs = []string{"py3"}, []string{"none"}
	case !isStable:
		w.tagFor(abi)
	}
	for name, stem := range stems {
		wanted := stem + moduleEnding(w.ABIs[0], target)
		if wanted != name && files.Exists(os.DirFS(w.Dir), wanted) {
			return 0, fmt.Errorf("the wheel has two files for the module %s: "+
				"remove what an earlier build left in the source", stem)
		}
		if err := os.Rename(w.Path(name), w.Path(wanted)); err != nil {
			return 0, err
		}
	}
	return len(stems), nil
}

func (w *Wheel) tagFor(abi string) {
	w.Pythons, w.ABIs = []string{strings.TrimSuffix(abi, "t")}, []string{abi}
}

func moduleEnding(abi string, target *platform.Platform) string {
	switch isWindows := target.OS.ABI == platform.ABIWindows; {
	case isWindows && abi == "abi3":
		return ".pyd"
	case isWindows:
		return "." + abi + "-win_" + target.WheelTag.Processor + ".pyd"
	case abi == "abi3":
		return ".abi3.so"
	}
	system := target.PythonSystem
	if target.OS.SDK != nil {
		system = platform.DarwinArm64.PythonSystem
	}
	return ".cpython-" + strings.TrimPrefix(abi, "cp") + "-" + system + ".so"
}

// MakePlatformWheel says in the metadata that the wheel has binaries, and needs more packages.
func (w *Wheel) MakePlatformWheel(requirements []string) error {
	var lines strings.Builder
	for _, requirement := range requirements {
		lines.WriteString("Requires-Dist: " + requirement + "\n")
	}
	for name, change := range map[string][2]string{
		"WHEEL":    {"Root-Is-Purelib: true", "Root-Is-Purelib: false"},
		"METADATA": {"\nName:", "\n" + lines.String() + "Name:"},
	} {
		text, err := os.ReadFile(w.Path(w.Info, name))
		if err != nil {
			return err
		}
		text = bytes.Replace(text, []byte(change[0]), []byte(change[1]), 1)
		if err := files.Write(w.Path(w.Info, name), text); err != nil {
			return err
		}
	}
	return nil
}

var cythonMetadata = regexp.MustCompile(`(?s)/\* BEGIN: Cython Metadata\n.*?END: Cython Metadata \*/\n`)

// DropCythonMetadata removes the comment with the build's paths from Cython's output, which setuptools often packs.
func (w *Wheel) DropCythonMetadata() error {
	names, err := files.List(os.DirFS(w.Dir))
	for _, name := range names {
		if !slices.Contains([]string{".c", ".cpp"}, path.Ext(name)) {
			continue
		}
		code, err := os.ReadFile(w.Path(name))
		if err != nil {
			return err
		}
		if err := files.Write(w.Path(name), cythonMetadata.ReplaceAll(code, nil)); err != nil {
			return err
		}
	}
	return err
}
