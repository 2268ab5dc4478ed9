// Package python prepares the environment in which a wheel is built, and runs pip.
package python

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

//go:embed kiln_target.py
var hook []byte

// Env is a virtual environment of one build's own, so that nothing is ever installed into a locked Python.
type Env struct {
	Python images.Python
	Dir    string
}

// Bin is the path of one of its programs.
func (e Env) Bin(name string) string { return filepath.Join(e.Dir, "bin", name) }

func (e Env) site(prefix string, name ...string) string {
	return filepath.Join(prefix, "lib", "python"+e.Python.Version, "site-packages", filepath.Join(name...))
}

// Headers is the directory of Python.h in an installation of this Python.
func (e Env) Headers(prefix string) string {
	return filepath.Join(prefix, "include", "python"+e.Python.Version)
}

// Create makes the environment, which sees the packages of these installations of its Python, the first one's first.
// It runs the interpreter of the last, since some packages find their libraries only through that.
func (e Env) Create(ctx context.Context, prefixes ...string) error {
	interpreter := filepath.Join(prefixes[len(prefixes)-1], "bin", "python")
	if _, err := (proc.Command{Args: []string{interpreter, "-I", "-m", "venv", "--without-pip", e.Dir}, Env: []string{}}).Output(ctx); err != nil {
		return err
	}
	var dirs []byte
	for _, prefix := range prefixes {
		dirs = append(dirs, e.site(prefix)+"\n"...)
	}
	return files.Write(e.site(e.Dir, "kiln_packages.pth"), dirs)
}

// Print returns what a Python expression gives, after a module has been imported.
func (e Env) Print(ctx context.Context, module, expression string) (string, error) {
	return proc.Command{Args: []string{e.Bin("python"), "-I", "-c", "import " + module + "; print(" + expression + ")"}, Env: []string{}}.Output(ctx)
}

// Target is what extension modules are compiled for.
type Target struct {
	CC, CXX, Headers string
	// MacOSVersion is empty for Linux.
	MacOSVersion string
}

// Retarget replaces what the build backends read from sysconfig. conda-forge's values name its own directories and
// an x86-64 CPU, and in a cross build they are those of the wrong system.
func (e Env) Retarget(t Target) error {
	system, link := "x86_64-linux-gnu", " -shared"
	variables := map[string]string{"CC": t.CC, "CXX": t.CXX, "CFLAGS": "-O2 -DNDEBUG", "LDFLAGS": "", "INCLUDEPY": t.Headers, "CONFINCLUDEPY": t.Headers}
	if t.MacOSVersion != "" {
		system, link = "darwin", " -bundle -undefined dynamic_lookup -Wl,-headerpad_max_install_names"
		variables["MACOSX_DEPLOYMENT_TARGET"] = t.MacOSVersion
	}
	variables["SOABI"] = "cpython-" + strings.TrimPrefix(e.Python.ABI(), "cp") + "-" + system
	variables["EXT_SUFFIX"] = "." + variables["SOABI"] + ".so"
	variables["LDSHARED"], variables["LDCXXSHARED"] = t.CC+link, t.CXX+link
	return errors.Join(
		files.WriteJSON(e.site(e.Dir, "kiln_target.json"), variables),
		files.Write(e.site(e.Dir, "kiln_target.py"), hook),
		files.Write(e.site(e.Dir, "kiln_target.pth"), []byte("import kiln_target\n")),
	)
}

// BuildCommand builds the package in source into a wheel in directory, without isolation. The check of its build
// requirements is left out, since they name cmake and ninja, which the toolchain has and pip does not know of.
func (e Env) BuildCommand(source, dir string, env []string) proc.Command {
	return proc.Command{Env: env, Args: []string{
		e.Bin("python"), "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", "--outdir", dir, source,
	}, Dir: e.Dir}
}
