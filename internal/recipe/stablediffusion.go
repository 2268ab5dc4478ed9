package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
)

// StableDiffusion is stable-diffusion.cpp.
var StableDiffusion = &Recipe{
	Name: "stable-diffusion", Title: "stable-diffusion.cpp", Short: "sd", Licence: "MIT",
	Repo: "https://github.com/leejet/stable-diffusion.cpp", Ref: "master-650-1ceb5bd",
	Marks:            []string{"CMakeLists.txt", "include/stable-diffusion.h"},
	OptionPrefix:     "SD_",
	ProgramPrefixes:  []string{"sd-"},
	SystemGGML:       "SD_USE_SYSTEM_GGML",
	VersionVariables: []string{"SDCPP_BUILD_VERSION"},
	ReadsGGMLSource:  true,
	PrivateCXX:       "libstable-diffusion.a",
	Vendored:         []string{"mz_", "miniz_", "tdefl_", "tinfl_", "zip_", "utf8proc_", "onig", "Onig"},
	StackedCode:      []string{"src/*.cpp", "src/*/*.cpp", "src/model/*/*.cpp"},
	StackMacros:      []string{sdUpstreamSwitch},
	StackAdvice:      sdStackAdvice,
	Submodule:        sdSubmodule,
	Libraries:        sdLibraries,
	Options:          sdOptions,
	Inspect:          sdInspect,
	MaxName:          sdMaxName,
	MemoryPerJob:     fixedMemory(3 * jobs.GiB),
}

const (
	webpDir = "thirdparty/libwebp"
	webmDir = "thirdparty/libwebm"
)

func sdSubmodule(s Settings, dir string) bool {
	// Its own CUDA kernels, which it builds only on its own ggml, use CUTLASS.
	return dir == "ggml" && s.OwnGGML || path.Base(dir) == "cutlass" && s.OwnGGML && s.Has(target.CUDA) ||
		dir == webpDir && s.WebP || dir == webmDir && s.WebM
}

func sdLibraries(s Settings) []Library {
	libraries := []Library{{Name: "stable-diffusion", Public: []string{"include/*.h"}, Helpers: []string{"thirdparty/stb_*.h"}}}
	// Only its programs link these, so they are staged for users who write their own.
	if s.WebP {
		libraries = append(libraries,
			Library{Name: "webp", Helpers: []string{webpDir + "/src/webp/*.h"}},
			Library{Name: "webpmux", Target: "libwebpmux", Helpers: []string{webpDir + "/src/webp/mux*.h"}},
		)
	}
	if s.WebM {
		libraries = append(libraries, Library{Name: "webm", Helpers: []string{webmDir + "/mkvmuxer/*.h", webmDir + "/mkvparser/*.h"}})
	}
	return libraries
}

// The version goes into a macro unquoted, so a ref serves as one only if it is a plain word.
var sdVersion = regexp.MustCompile(`^[\w.-]+$`)

func sdOptions(s Settings, origin source.Origin) []string {
	version := origin.ShortCommit(7)
	if sdVersion.MatchString(origin.Ref) && !source.IsCommit(origin.Ref) {
		version = origin.Ref
	}
	options := []string{
		// With a git to ask, it would overwrite these two with that git's answer.
		"-DGIT_EXE=OFF", "-DSDCPP_BUILD_VERSION=" + version, "-DSDCPP_BUILD_COMMIT=" + origin.ShortCommit(7),
		target.Switch(sdUpstreamSwitch, !s.OwnGGML),
		target.Switch("SD_BUILD_SHARED_LIBS", s.Shared),
		target.Switch("SD_WEBP", s.WebP), target.Switch("SD_WEBM", s.WebM),
		target.Switch("SD_BUILD_EXAMPLES", len(s.Programs) > 0), "-DSD_SERVER_BUILD_FRONTEND=OFF",
	}
	for _, backend := range target.Backends {
		if backend.SDSwitch != "" {
			options = append(options, target.Switch(backend.SDSwitch, s.Has(backend.Name)))
		}
	}
	return options
}

func sdInspect(fsys fs.FS, s Settings) error {
	for dir, wanted := range map[string]bool{webpDir: s.WebP, webmDir: s.WebM} {
		if wanted && !files.Exists(fsys, dir+"/CMakeLists.txt") {
			return fmt.Errorf("the source has no %s: run `git submodule update --init %[1]s` in it, or drop --webp and --webm", dir)
		}
	}
	if !s.Plugins() {
		return nil
	}
	has, err := sdMarks(fsys)
	if err == nil && has[sdDirectCPUCall] && !has[sdPluginCPUCall] {
		return errors.New("this version of stable-diffusion.cpp calls the CPU backend directly, which --cpu all makes a plugin: " +
			"use a version from after June 2026, or one CPU level")
	}
	return err
}

func sdStackAdvice(missing []string) string {
	const alone = "build it alone, with build-stable-diffusion"
	if slices.Contains(missing, sdForkCall) {
		return "this version needs its own fork of ggml: use master-816 or earlier, or master-883 or later; or " + alone
	}
	return "or " + alone
}

// Words by which the generations of the source differ. The submodule's URL does not tell: it named the fork
// long before the code needed it.
const (
	sdForkCall       = "ggml_mul_mat_i8_tensorwise"
	sdUpstreamSwitch = "SD_USE_UPSTREAM_GGML"
	sdDirectCPUCall  = "ggml_backend_cpu_init"
	sdPluginCPUCall  = "sd_backend_cpu_init"
)

// sdMarks reports which of the two CPU calls the library's code has.
func sdMarks(fsys fs.FS) (map[string]bool, error) {
	has := map[string]bool{}
	names, err := files.List(fsys)
	for _, name := range names {
		if !strings.HasPrefix(name, "src/") {
			continue
		}
		text, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		for _, mark := range []string{sdDirectCPUCall, sdPluginCPUCall} {
			has[mark] = has[mark] || bytes.Contains(text, []byte(mark))
		}
	}
	return has, err
}

var sdMaxNameDefinition = regexp.MustCompile(`(?m)^[^#\n]*GGML_MAX_NAME=(\d+)`)

func sdMaxName(fsys fs.FS) (int, error) {
	root, err := fs.ReadFile(fsys, "CMakeLists.txt")
	if err != nil {
		return 0, err
	}
	match := sdMaxNameDefinition.FindSubmatch(root)
	if match == nil {
		return 0, errors.New("its CMakeLists.txt has no GGML_MAX_NAME=<number>, so the size of ggml's tensors is unknown: " +
			"use a version that has, such as the default")
	}
	return strconv.Atoi(string(match[1]))
}
