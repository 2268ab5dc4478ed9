package stage

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/wheel"
)

const requirementsFile = "requirements.txt"

//go:embed sglang.env
var sglangEnv []byte

func requirement(name wheel.Name, extra string) string {
	if extra != "" {
		extra = "[" + extra + "]"
	}
	return strings.ReplaceAll(name.Project, "_", "-") + extra + "==" + name.Version
}

// writeRequirements has pip look beside the file, wherever that is moved.
func writeRequirements(dir string, lines ...string) error {
	return files.Write(filepath.Join(dir, requirementsFile), []byte("--find-links .\n"+strings.Join(lines, "\n")+"\n"))
}

// addSGLangFiles adds what installs and runs the wheels.
func (b *wheelBuild) addSGLangFiles(requirements []string) error {
	w := b.Settings.Wheels
	var lines []string
	for _, option := range (python.Index{URL: w.IndexURL, Extra: w.TorchIndexURL}).Options() {
		lines = append(lines, strings.Join(option, " "))
	}
	// The kernel's wheel does not say so itself, and loads with no other torch.
	if b.torchVersion != "" {
		requirements = append(requirements, "torch=="+b.torchVersion)
	}
	err := writeRequirements(b.out(), append(lines, requirements...)...)
	if w.Profile != recipe.ProfileCPU {
		return err
	}
	runtime := b.packages(images.SGLangRuntime)
	for _, name := range []string{"lib/libiomp5.so", "lib/libtcmalloc_minimal.so.4", "lib/libtbbmalloc.so.2", "lib/libnuma.so.1", "bin/numactl"} {
		err = errors.Join(err, files.Copy(filepath.Join(b.out(), name), os.DirFS(runtime.Prefix), name))
	}
	licences := filepath.Join(b.out(), "share", "licenses")
	for _, one := range runtime.Lock.Packages {
		err = errors.Join(err, copyLicences(licences, one.Name, []toolchain.Packages{runtime}))
	}
	return errors.Join(err, files.Write(filepath.Join(b.out(), "sglang.env"), sglangEnv))
}
