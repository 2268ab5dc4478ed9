package rocshmem

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "*.tmpl"))

// render writes a file from the template with the file's name.
func render(path string, data any) error {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, filepath.Base(path)+".tmpl", data); err != nil {
		return err
	}
	return files.Write(path, text.Bytes())
}

func finishInstall(dir string, s spec.Settings) error {
	if err := repairPackage(filepath.Join(dir, "lib", "cmake", "rocshmem"), s); err != nil {
		return err
	}
	return writeEnvFile(dir)
}

// Only a ROCm that bundles libnuma has a package called NUMA, and that package is on no search path.
var findNUMA = regexp.MustCompile(`(?m)^[ \t]*find_dependency\(NUMA\)[ \t]*$`)

// repairPackage makes find_package(rocshmem) work. A consumer's project loads ROCm's packages again, and so meets the
// same faults as the build did.
func repairPackage(dir string, s spec.Settings) error {
	if !files.Exists(os.DirFS(dir), "rocshmem-targets.cmake") {
		return nil
	}
	config := filepath.Join(dir, "rocshmem-config.cmake")
	upstream, err := os.ReadFile(config)
	if err != nil {
		return err
	}
	// The functions keep these policies, whichever version of CMake the consumer's project asks for.
	functions := "cmake_policy(VERSION 3.19)\n\n" + packageFunctions
	if err := files.Write(filepath.Join(dir, "kiln-packages.cmake"), []byte(functions)); err != nil {
		return err
	}
	return render(config, map[string]any{"MPI": s.MPI, "Upstream": findNUMA.ReplaceAllString(string(upstream), "")})
}

const testProgram = "rocshmem_functional_tests"

// testDirs lists where later versions install testProgram, and where earlier versions do.
var testDirs = []string{"share/rocshmem", "bin"}

func writeEnvFile(dir string) error {
	fsys := os.DirFS(dir)
	for _, testDir := range testDirs {
		info, err := fs.Stat(fsys, path.Join(testDir, testProgram))
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
			return render(filepath.Join(dir, "rocshmem.env"), testDir)
		}
	}
	names, err := files.List(fsys)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "include/") })
	return fmt.Errorf("rocSHMEM installed no program %s in %s: check --cmake-args for BUILD_FUNCTIONAL_TESTS. "+
		"Besides headers, it installed:\n  %s",
		testProgram, strings.Join(testDirs, " or "), strings.Join(names, "\n  "))
}
