package ggml

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"text/template"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/cpulevel"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// This file has CMake compile the CPU backend for several levels. CMake then runs cpulevel.Isolate on the objects.

var (
	//go:embed levels.cmake.tmpl
	levelsText string
	levelsCode = template.Must(template.New("").Parse(levelsText))
)

const variantFunction = "ggml_add_cpu_backend_variant_impl"

func inspectLevels(fsys fs.FS) error {
	code, err := readAll(fsys, "src/CMakeLists.txt", "src/ggml-cpu/CMakeLists.txt")
	if err != nil || engine.Mentions(code, variantFunction) {
		return err
	}
	return errors.New("this version of ggml has no CMake function " + variantFunction +
		", so it can compile its CPU backend only once: use a later version, or give --cpu one level")
}

func addLevels(dir string, s spec.Settings) error {
	if !s.HasSeveralCPULevels() {
		return nil
	}
	type level struct {
		Name      string
		Variables []string
	}
	var levels []level
	for _, one := range s.CPULevels() {
		var variables []string
		for _, option := range levelOptions(s.Platform(), one) {
			variables = append(variables, strings.TrimPrefix(option, "-D"))
		}
		levels = append(levels, level{one.Name, variables})
	}
	var code bytes.Buffer
	err := levelsCode.Execute(&code, map[string]any{
		"Levels": levels, "Platform": s.PlatformName,
		"Command": cpulevel.IsolateCommand, "LevelMark": cpulevel.LevelMark,
	})
	if err != nil {
		return err
	}
	const name = "kiln-cpu-levels.cmake"
	if err := files.Write(filepath.Join(dir, "src", name), code.Bytes()); err != nil {
		return err
	}
	return appendToSource(dir, "src/CMakeLists.txt", "\ninclude("+name+")\n")
}

func toolOptions(s spec.Settings, builder engine.Builder) []string {
	if !s.HasSeveralCPULevels() {
		return nil
	}
	return []string{"-DKILN_PROGRAM=" + builder.Kiln}
}
