package stablediffusion

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// The generations of the source differ by these calls. The submodule's URL does not tell the generations apart, since
// it named the fork of ggml long before the code needed the fork.
const (
	forkCall      = "ggml_mul_mat_i8_tensorwise"
	directCPUCall = "ggml_backend_cpu_init"
	pluginCPUCall = "sd_backend_cpu_init"
)

func inspect(fsys fs.FS, s spec.Settings) error {
	for _, dir := range []string{webpDir, webmDir} {
		if readsSubmodule(s, dir) && !files.Exists(fsys, dir+"/CMakeLists.txt") {
			return fmt.Errorf("the source has no %s: "+
				"run `git submodule update --init %[1]s` in it, or drop --webp and --webm", dir)
		}
	}
	if !s.Plugins() {
		return nil
	}
	calls, err := findCalls(fsys, directCPUCall, pluginCPUCall)
	if err != nil {
		return err
	}
	if calls[directCPUCall] && !calls[pluginCPUCall] {
		return errors.New("this version of stable-diffusion.cpp calls the CPU backend directly, " +
			"which --cpu all makes a plugin: use a version from after June 2026, or give --cpu a list of levels")
	}
	return nil
}

// findCalls reports which of the functions the library's code names.
func findCalls(fsys fs.FS, functions ...string) (map[string]bool, error) {
	names, err := files.List(fsys)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	for _, name := range names {
		if !strings.HasPrefix(name, "src/") {
			continue
		}
		text, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		for _, function := range functions {
			found[function] = found[function] || bytes.Contains(text, []byte(function))
		}
	}
	return found, nil
}

func stackAdvice(missing []string) string {
	const alone = "or build it alone, with build-stable-diffusion"
	if slices.Contains(missing, forkCall) {
		return "this version needs its own fork of ggml: use master-816 or earlier, or master-883 or later; " + alone
	}
	return alone
}

var maxNameDefinition = regexp.MustCompile(`(?m)^[^#\n]*GGML_MAX_NAME=(\d+)`)

func maxName(fsys fs.FS) (int, error) {
	root, err := fs.ReadFile(fsys, "CMakeLists.txt")
	if err != nil {
		return 0, err
	}
	match := maxNameDefinition.FindSubmatch(root)
	if match == nil {
		return 0, errors.New("its CMakeLists.txt has no GGML_MAX_NAME=<number>, " +
			"so the size of ggml's tensors is unknown: use a version that defines it, such as the default")
	}
	return strconv.Atoi(string(match[1]))
}
