package pack

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/version"
	"dagger/kiln/internal/target/backend"
)

var (
	//go:embed module.py.tmpl
	moduleText     string
	moduleTemplate = template.Must(template.New("").Parse(moduleText))
)

// wheelTree is the tree's directory inside a wheel's Python package.
const wheelTree = "tree"

func (t Tree) writeWheel(ctx context.Context, out string, o Options) ([]string, error) {
	name, err := t.wheelName(o)
	if err != nil {
		return nil, err
	}
	tag, notices, err := t.PlatformTag(ctx)
	if err != nil {
		return nil, err
	}
	name.Platforms = []string{tag}
	scratch, done, err := files.Scratch(filepath.Join(out, "wheel"))
	if err != nil {
		return nil, err
	}
	defer done()
	module := wheel.Normalize(name.Project)
	info := module + "-" + name.Version + ".dist-info"
	w := &wheel.Wheel{Name: name, Dir: filepath.Join(scratch, "wheel"), Info: info}
	names, err := t.copyForWheel(ctx, w.Path(module, wheelTree), o.RuntimeOnly)
	if err != nil {
		return nil, err
	}
	if err := t.writeModule(w.Path(module), names); err != nil {
		return nil, err
	}
	if err := t.writeMetadata(w); err != nil {
		return nil, err
	}
	_, err = w.Pack(ctx, out)
	return notices, err
}

var (
	projectName     = regexp.MustCompile(`^[A-Za-z]([\w.-]*[A-Za-z0-9])?$`)
	localSeparators = regexp.MustCompile(`[^a-z0-9]+`)
)

func (t Tree) wheelName(o Options) (wheel.Name, error) {
	name := wheel.Name{
		Project: cmp.Or(o.Name, t.defaultName()+"-libs"),
		Version: strings.TrimPrefix(strings.ToLower(cmp.Or(o.Version, t.defaultVersion())), "v"),
		Pythons: []string{"py3"}, ABIs: []string{"none"},
	}
	if !projectName.MatchString(name.Project) {
		return name, fmt.Errorf("--name: Python cannot import %q: start with a letter, and use no +", name.Project)
	}
	// A hash of digits alone would pass for a version.
	if o.Version == "" && !releaseTag.MatchString(name.Version) || !wheel.IsVersion(name.Version) {
		return name, fmt.Errorf("--version: %q is no version of a Python package: give one such as 1.2.0", name.Version)
	}
	if o.Label != "" {
		release, _, _ := strings.Cut(name.Version, "+")
		local := localSeparators.ReplaceAllString(strings.ToLower(o.Label), ".")
		name.Version = release + "+" + strings.Trim(local, ".")
	}
	return name, nil
}

// copyForWheel copies the runtime files, and the headers unless runtimeOnly is set. It returns the copied paths.
// A wheel has no symbolic links, so each shared library keeps only the name that the loader asks for.
func (t Tree) copyForWheel(ctx context.Context, dst string, runtimeOnly bool) ([]string, error) {
	runtime, build, debug := t.split()
	subset := manifest.Subset{LeftOut: debug, Copies: t.sonameLinks()}
	isDropped := map[string]bool{}
	for _, file := range t.Manifest.Files {
		isDropped[file.Path] = file.Link != "" && subset.Copies[file.Path] == ""
	}
	for _, original := range subset.Copies {
		isDropped[original] = true
	}
	for _, name := range build {
		isDropped[name] = isDropped[name] || runtimeOnly || !strings.HasPrefix(name, "include/")
	}
	var copied []string
	for _, name := range slices.Concat(runtime, build) {
		if isDropped[name] {
			subset.LeftOut = append(subset.LeftOut, name)
			continue
		}
		if err := files.Copy(filepath.Join(dst, name), ctxio.DirFS(ctx, t.Dir), name); err != nil {
			return nil, err
		}
		copied = append(copied, name)
	}
	text, err := encodeSubset(subset)
	if err != nil {
		return nil, err
	}
	return copied, files.Write(filepath.Join(dst, manifest.SubsetPath), text)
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

var sharedLibrary = regexp.MustCompile(`^lib/lib([^/]+?)(\.\d+)*\.(?:so|dylib)(\.\d+)*$|^bin/([^/]+)\.dll$`)

func (t Tree) writeModule(dir string, names []string) error {
	system := t.Promises.Platform().OS
	libraries, programs := map[string]string{}, map[string]string{}
	for _, name := range names {
		if match := sharedLibrary.FindStringSubmatch(name); match != nil {
			libraries[strings.TrimSuffix(match[1]+match[4], "-"+t.Promises.LibSuffix)] = name
		} else if path.Dir(name) == "bin" {
			programs[strings.TrimSuffix(path.Base(name), system.ProgramSuffix)] = name
		}
	}
	if len(libraries)+len(programs) == 0 {
		return errors.New("--format: Python can use nothing of this tree: " +
			"build with --shared, --single-library or --programs")
	}
	var code bytes.Buffer
	err := moduleTemplate.Execute(&code, map[string]any{
		"Tree": wheelTree, "LibraryDir": system.SharedDir, "Libraries": libraries, "Programs": programs,
		"HasHeaders": files.Exists(os.DirFS(dir), wheelTree+"/include"),
	})
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(dir, "py.typed"), nil); err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, "__init__.py"), code.Bytes())
}

func (t Tree) writeMetadata(w *wheel.Wheel) error {
	metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nSummary: The libraries of %s for %s\n"+
		"Requires-Python: >=3.8\n", w.Project, w.Version, t.defaultName(), t.label())
	if t.Promises.CUDARuntime == backend.RuntimePip {
		_, cudaVersion, _ := strings.Cut(t.Manifest.Toolchain.Name, backend.CUDA.Name)
		for _, requirement := range backend.PipRequirements[cudaVersion] {
			metadata += "Requires-Dist: " + requirement + "\n"
		}
	}
	if err := files.Write(w.Path(w.Info, "METADATA"), []byte(metadata)); err != nil {
		return err
	}
	headers := "Wheel-Version: 1.0\nGenerator: kiln " + version.Number + "\nRoot-Is-Purelib: false\n"
	return files.Write(w.Path(w.Info, "WHEEL"), []byte(headers))
}
