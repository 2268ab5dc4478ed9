package sglang

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/toolchain"
)

//go:embed sglang.env
var envFile []byte

// runtimeFiles lists what sglang.env preloads or runs.
var runtimeFiles = []string{
	"lib/libiomp5.so", "lib/libtcmalloc_minimal.so.4", "lib/libtbbmalloc.so.2", "lib/libnuma.so.1", "bin/numactl",
}

func runtimeLocks(s spec.Settings) []images.Toolchain {
	if s.Wheels.Profile != cpuProfile {
		return nil
	}
	return []images.Toolchain{images.SGLangRuntime}
}

// addFiles adds the files that install and run the wheels.
func addFiles(built engine.BuiltWheels) error {
	w := built.Settings.Wheels
	var lines []string
	for _, option := range (python.Index{URL: w.IndexURL, Extra: w.TorchIndexURL}).Options() {
		lines = append(lines, strings.Join(option, " "))
	}
	lines = append(lines, built.Requirements...)
	// The kernel loads with no other torch, and its wheel does not say so.
	if built.TorchVersion != "" {
		lines = append(lines, "torch=="+built.TorchVersion)
	}
	if err := python.WriteRequirements(built.Dir, lines...); err != nil {
		return err
	}
	if w.Profile != cpuProfile {
		return nil
	}
	return addRuntime(built.Dir, built.Locks[0])
}

func addRuntime(dir string, runtime toolchain.Packages) error {
	for _, name := range runtimeFiles {
		if err := files.Copy(filepath.Join(dir, name), os.DirFS(runtime.Prefix), name); err != nil {
			return err
		}
	}
	for _, one := range runtime.Lock.Packages {
		if err := toolchain.CopyLicences(filepath.Join(dir, "share", "licenses"), one.Name, runtime); err != nil {
			return err
		}
	}
	return files.Write(filepath.Join(dir, "sglang.env"), envFile)
}
