// Package python prepares the environment in which a wheel is built, and runs pip.
package python

import (
	"context"
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Env is a virtual environment for a single build, so that nothing is ever installed into a locked Python.
type Env struct {
	Python images.Python
	Dir    string
}

// Bin returns the path of a program in the environment.
func (e Env) Bin(name string) string { return filepath.Join(e.Dir, "bin", name) }

func (e Env) site(prefix string, name ...string) string {
	return filepath.Join(prefix, "lib", "python"+e.Python.Version, "site-packages", filepath.Join(name...))
}

// Headers returns the directory of Python.h in the Python installation at prefix.
func (e Env) Headers(prefix string) string {
	return filepath.Join(prefix, "include", "python"+e.Python.Version)
}

// Create creates the environment. The environment sees the packages of the Python installations at prefixes, and
// earlier prefixes take precedence. It uses the interpreter of the last prefix, because some packages find their
// libraries only through the interpreter's location.
func (e Env) Create(ctx context.Context, prefixes ...string) error {
	interpreter := filepath.Join(prefixes[len(prefixes)-1], "bin", "python")
	venv := proc.Command{Args: []string{interpreter, "-I", "-m", "venv", "--without-pip", e.Dir}, Env: []string{}}
	if _, err := venv.Output(ctx); err != nil {
		return err
	}
	var dirs []byte
	for _, prefix := range prefixes {
		dirs = append(dirs, e.site(prefix)+"\n"...)
	}
	return files.Write(e.site(e.Dir, "kiln_packages.pth"), dirs)
}

// SitePackages returns the directory of the packages in the Python installation at prefix.
func (e Env) SitePackages(prefix string) string { return e.site(prefix) }

// AddPath adds a directory of packages, after those of Create.
func (e Env) AddPath(dir string) error {
	return files.Write(e.site(e.Dir, "kiln_packages_more.pth"), []byte(dir+"\n"))
}

// Print imports a module and returns the printed value of a Python expression.
func (e Env) Print(ctx context.Context, module, expression string) (string, error) {
	script := "import " + module + "; print(" + expression + ")"
	return proc.Command{Args: []string{e.Bin("python"), "-I", "-c", script}, Env: []string{}}.Output(ctx)
}

// BuildCommand returns the command that builds the package in source into a wheel in dir, without build isolation. The
// command skips the check of build requirements: they include cmake and ninja, which the toolchain provides and pip
// does not know about.
func (e Env) BuildCommand(source, dir string, env []string) proc.Command {
	return proc.Command{Env: env, Args: []string{
		e.Bin("python"), "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check",
		"--outdir", dir, source,
	}, Dir: e.Dir}
}
