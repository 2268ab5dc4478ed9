package ggml

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// kernelDirs has the directory of each backend that compiles the CUDA kernels.
var kernelDirs = map[*backend.Backend]string{backend.CUDA: "src/ggml-cuda", backend.ROCm: "src/ggml-hip"}

// inspectTuning refuses the --cuda-options that would change nothing in this version of ggml. Some versions still
// declare an option that nothing reads. root is the text of the top CMakeLists.txt.
func inspectTuning(fsys fs.FS, root string, s spec.Settings) error {
	if len(s.CUDAOptions) == 0 {
		return nil
	}
	shared, err := readAll(fsys, "cmake/*.cmake", "src/CMakeLists.txt")
	if err != nil {
		return err
	}
	for _, option := range s.CUDAOptions {
		variable, value := backend.CUDAVariable(option)
		if !engine.Mentions(root, variable) {
			return fmt.Errorf("this version of ggml has no option %s: %s", variable, remedyForMissing(root, option))
		}
		if err := checkIsRead(fsys, shared, option, s); err != nil {
			return err
		}
		if backend.CUDAOptionName(option) == backend.FAQuants && value != "all" {
			if err := checkAttentionTypes(shared, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func remedyForMissing(root, option string) string {
	has := func(name string) bool {
		variable, _ := backend.CUDAVariable(name)
		return engine.Mentions(root, variable)
	}
	remedy := "drop " + option + " from --cuda-options"
	switch name := backend.CUDAOptionName(option); {
	case name == backend.FAQuants && has(backend.FAAllQuants):
		return remedy + ", or use a later version, or give " + backend.FAAllQuants + " to compile every type"
	case name == backend.FAAllQuants && has(backend.FAQuants):
		return "give " + backend.FAQuants + "=all in place of " + option
	}
	return remedy
}

// checkIsRead checks that each backend's CMake code reads an option, and that the kernels read the option's macro.
func checkIsRead(fsys fs.FS, shared, option string, s spec.Settings) error {
	variable, _ := backend.CUDAVariable(option)
	reads := regexp.MustCompile(`\b` + variable + `\b`).MatchString
	kernels, err := readAll(fsys, "src/ggml-cuda.cu", "src/ggml-cuda/*.cu", "src/ggml-cuda/*.cuh")
	if err != nil {
		return err
	}
	// These two need no macro, because they choose the files to compile.
	name := backend.CUDAOptionName(option)
	reachesKernels := name == backend.FAQuants || name == backend.FAAllQuants || reads(kernels)
	for _, enabled := range s.EnabledBackends() {
		dir, compilesKernels := kernelDirs[enabled]
		if !compilesKernels {
			continue
		}
		own, err := readAll(fsys, dir+"/CMakeLists.txt")
		if err != nil {
			return err
		}
		if !reachesKernels || !reads(shared+own) {
			return fmt.Errorf("this version of ggml declares %s, but its %s backend ignores it: "+
				"drop %s from --cuda-options", variable, enabled.Title, option)
		}
	}
	return nil
}

var attentionTypes = regexp.MustCompile(`set\s*\(\s*FA_TYPES\s([\w\s]+)\)`)

// checkAttentionTypes leaves the check to ggml's CMake code if it cannot find the list of types in that code.
func checkAttentionTypes(cmakeCode, pairs string) error {
	match := attentionTypes.FindStringSubmatch(cmakeCode)
	if match == nil {
		return nil
	}
	known := strings.Fields(match[1])
	for _, name := range strings.FieldsFunc(pairs, func(c rune) bool { return c == ';' || c == '-' }) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("this version of ggml has no flash attention for the type %s: "+
				"in %s of --cuda-options, choose from %s", name, backend.FAQuants, strings.Join(known, ", "))
		}
	}
	return nil
}

// readAll joins the files that match any of the patterns.
func readAll(fsys fs.FS, patterns ...string) (string, error) {
	var text strings.Builder
	for _, pattern := range patterns {
		names, err := fs.Glob(fsys, pattern)
		if err != nil {
			return "", err
		}
		for _, name := range names {
			data, err := fs.ReadFile(fsys, name)
			if err != nil {
				return "", err
			}
			text.Write(append(data, '\n'))
		}
	}
	return text.String(), nil
}
