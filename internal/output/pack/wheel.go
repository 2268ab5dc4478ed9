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
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

var (
	//go:embed module.py.tmpl
	moduleText     string
	moduleTemplate = template.Must(template.New("").Parse(moduleText))
)

// wheelTree is the tree's directory inside a wheel's Python package.
const wheelTree = "tree"

func (t Tree) writeWheel(ctx context.Context, out string, o Options) ([]string, error) {
	name, module, err := t.wheelName(o)
	if err != nil {
		return nil, err
	}
	tag, err := t.PlatformTag(ctx)
	if err != nil {
		return nil, err
	}
	name.Platforms = []string{tag.Name}
	scratch, done, err := files.Scratch(filepath.Join(out, "wheel"))
	if err != nil {
		return nil, err
	}
	defer done()
	info := wheel.Normalize(name.Project) + "-" + name.Version + ".dist-info"
	w := &wheel.Wheel{Name: name, Dir: filepath.Join(scratch, "wheel"), Info: info}
	paths, err := t.copyForWheel(ctx, w.Path(module, wheelTree), name.Project, o.RuntimeOnly)
	if err != nil {
		return nil, err
	}
	if err := t.writeModule(w.Path(module), paths); err != nil {
		return nil, err
	}
	if refusal := name.PyPIRefusal(); refusal != "" && !o.PrivateIndex {
		return nil, fmt.Errorf("PyPI would refuse the wheel, because %s: %s; "+
			"or, for another index, add --private-index",
			refusal, cmp.Or(tag.Obstacle, "drop that part, and tell variants apart with --label"))
	}
	if err := t.writeMetadata(ctx, w, o); err != nil {
		return nil, err
	}
	if err := w.CheckMetadata(); err != nil {
		return nil, err
	}
	packed, err := w.Pack(ctx, out)
	if err != nil {
		return nil, err
	}
	written, err := os.Stat(packed)
	if err == nil && written.Size() > wheel.MaxSize && !o.PrivateIndex {
		return nil, fmt.Errorf("PyPI would refuse the wheel, because its %d MiB are over the limit of %d: "+
			"build a smaller tree; or, for another index or a project with a higher limit, add --private-index",
			written.Size()>>20, wheel.MaxSize>>20)
	}
	return tag.Notices, err
}

var (
	projectName     = regexp.MustCompile(`^[A-Za-z]([\w.-]*[A-Za-z0-9])?$`)
	labelSeparators = regexp.MustCompile(`[^a-z0-9]+`)
)

var pythonKeywords = strings.Fields(`and as assert async await break class continue def del elif else except finally
	for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

// wheelName also returns the name of the module, which is the same for every label.
func (t Tree) wheelName(o Options) (name wheel.Name, module string, err error) {
	given := cmp.Or(o.Version, t.defaultVersion())
	name = wheel.Name{
		Project: cmp.Or(o.Name, t.defaultName()+"-libs"), Version: wheel.NormalVersion(given),
		Pythons: []string{"py3"}, ABIs: []string{"none"},
	}
	if !projectName.MatchString(name.Project) {
		return name, "", fmt.Errorf("--name: Python cannot import %q: start with a letter, and use no +", name.Project)
	}
	// A hash of digits alone would pass for a version.
	if o.Version == "" && !releaseTag.MatchString(given) || name.Version == "" {
		return name, "", fmt.Errorf("--version: %q is not a valid version of a Python package: give one such as 1.2.0",
			given)
	}
	module = wheel.Normalize(name.Project)
	if slices.Contains(pythonKeywords, module) {
		return name, "", fmt.Errorf("--name: Python cannot import %q, which is a keyword: use %[1]s-libs", module)
	}
	if o.Label != "" {
		name.Project += "-" + strings.Trim(labelSeparators.ReplaceAllString(strings.ToLower(o.Label), "-"), "-")
	}
	return name, module, nil
}

// cxxRuntime is of no use in a wheel, whose tag says which version the system has.
var cxxRuntime = regexp.MustCompile(`^` + platform.RuntimeDir + `/lib(stdc\+\+|gcc_s)\.so`)

// copyForWheel copies the runtime files, and the headers unless runtimeOnly is set. It returns where each path of the
// tree has gone.
func (t Tree) copyForWheel(ctx context.Context, dst, project string, runtimeOnly bool) (map[string]string, error) {
	runtime, build, _ := t.split()
	runtime = slices.DeleteFunc(runtime, cxxRuntime.MatchString)
	headers := slices.DeleteFunc(build, func(name string) bool {
		return runtimeOnly || !strings.HasPrefix(name, "include/")
	})
	names, subset := t.withoutLinks(slices.Concat(runtime, headers))
	for _, name := range names {
		if err := files.Copy(filepath.Join(dst, name), t.audited(ctx), name); err != nil {
			return nil, err
		}
	}
	var err error
	subset.Renamed, err = t.privateNames(ctx, dst, project)
	if err != nil {
		return nil, err
	}
	if err := makePrivate(ctx, dst, subset.Renamed); err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for _, name := range names {
		paths[name] = cmp.Or(subset.Renamed[name], name)
	}
	return paths, files.Write(filepath.Join(dst, manifest.SubsetPath), subset.Encode())
}

var sharedLibrary = regexp.MustCompile(`^lib/lib([^/]+?)(\.\d+)*\.(?:so|dylib)(\.\d+)*$|^bin/([^/]+)\.dll$`)

// libraryName returns ggml for lib/libggml.so.0 or bin/ggml.dll, and "" for a path that is not a shared library.
func libraryName(name string) string {
	match := sharedLibrary.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	return match[1] + match[4]
}

func (t Tree) writeModule(dir string, paths map[string]string) error {
	hasHeaders := files.Exists(os.DirFS(dir), wheelTree+"/include")
	code, err := t.moduleCode(wheelTree, t.Promises.Platform().OS.SharedDir, paths, hasHeaders)
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(dir, "py.typed"), nil); err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, "__init__.py"), code)
}

// moduleCode returns a module that names the tree's files. paths maps them to their paths below root.
func (t Tree) moduleCode(root, libraryDir string, paths map[string]string, hasHeaders bool) ([]byte, error) {
	system := t.Promises.Platform().OS
	libraries, programs := map[string]string{}, map[string]string{}
	for name, inWheel := range paths {
		if library := libraryName(name); library != "" {
			libraries[strings.TrimSuffix(library, "-"+t.Promises.LibSuffix)] = inWheel
		} else if path.Dir(name) == "bin" {
			programs[strings.TrimSuffix(path.Base(name), system.ProgramSuffix)] = name
		}
	}
	if len(libraries)+len(programs) == 0 {
		return nil, errors.New("--format: Python can use nothing of this tree: " +
			"build with --shared, --single-library or --programs")
	}
	var code bytes.Buffer
	err := moduleTemplate.Execute(&code, map[string]any{
		"Tree": root, "LibraryDir": libraryDir, "Libraries": libraries, "Programs": programs, "HasHeaders": hasHeaders,
	})
	return code.Bytes(), err
}
