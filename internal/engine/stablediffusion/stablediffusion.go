// Package stablediffusion builds stable-diffusion.cpp.
package stablediffusion

import (
	"path"
	"regexp"
	"slices"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// Engine is stable-diffusion.cpp.
var Engine = &engine.CMake{
	Project: engine.Project{
		Name:         "stable-diffusion",
		Title:        "stable-diffusion.cpp",
		Licence:      "MIT",
		Repo:         "https://github.com/leejet/stable-diffusion.cpp",
		Ref:          "master-650-1ceb5bd",
		Marks:        []string{"CMakeLists.txt", "include/stable-diffusion.h"},
		Submodule:    readsSubmodule,
		Inspect:      inspect,
		VersionTags:  versionTag,
		Aliases:      aliases(),
		MemoryPerJob: 3 * jobs.GiB,
		Commands:     stack.Alone,
	},
	Libraries:        libraries,
	LibraryPrefixes:  []string{"stable-diffusion"},
	VersionVariables: []string{"SDCPP_BUILD_VERSION"},
	Options:          options,
	Unsupported: append(engine.ForwardedBackends("SD_", "MUSA", "RPC"),
		engine.Downloads("SD_SERVER_BUILD_FRONTEND", "the front end's npm packages", "")),
	Remarks: remarks,
	// This file includes the tokenizers' vocabularies, about 240 MB of headers. Its cost is not measured.
	Costs: []jobs.Cost{jobs.Takes(60, `vocab\.cpp`).Needs(5 * jobs.GiB)},
	OnGGML: &engine.OnGGML{
		Short:           "sd",
		CXXHeader:       true,
		SystemGGML:      "SD_USE_SYSTEM_GGML",
		OptionPrefix:    "SD_",
		ProgramPrefixes: []string{"sd-"},
		Flags:           spec.StableDiffusionOptions,
		Resolve:         resolve,
		RefVariable:     "SDCPP_VERSION",
		ReadVariables:   readVariables,
		ReadsGGMLSource: true,
		MaxName:         maxName,
		PrivateCXX:      "libstable-diffusion.a",
		Vendored:        []string{"mz_", "miniz_", "tdefl_", "tinfl_", "zip_", "utf8proc_", "onig", "Onig"},
		StackedCode:     []string{"src/*.cpp", "src/*/*.cpp", "src/model/*/*.cpp"},
		StackMacros:     []string{upstreamGGML},
		StackAdvice:     stackAdvice,
	},
}

const (
	webpDir = "thirdparty/libwebp"
	webmDir = "thirdparty/libwebm"
	// upstreamGGML is the option and the macro that build the engine without its own fork of ggml.
	upstreamGGML = "SD_USE_UPSTREAM_GGML"
)

// backendOptions has the engine's own option for each backend that has one.
var backendOptions = map[*backend.Backend]string{
	backend.CUDA:   "SD_CUDA",
	backend.Metal:  "SD_METAL",
	backend.OpenCL: "SD_OPENCL",
	backend.ROCm:   "SD_HIPBLAS",
	backend.RPC:    "SD_RPC",
	backend.SYCL:   "SD_SYCL",
	backend.Vulkan: "SD_VULKAN",
}

func aliases() map[string]string {
	aliases := map[string]string{"SD_BUILD_SHARED_LIBS": "BUILD_SHARED_LIBS"}
	for b, option := range backendOptions {
		aliases[option] = b.Option
	}
	return aliases
}

func resolve(r *spec.Resolver) {
	// WebM reuses WebP's encoder.
	r.WebP = r.WebP || r.WebM
	if r.SDVersion != "" && !plainWord.MatchString(r.SDVersion) {
		r.Problems.Addf("--sd-version", "invalid version %q: use only letters, digits, dots and dashes", r.SDVersion)
	}
}

func readVariables(v *spec.Variables, stacked bool) {
	v.When("SD_WEBP", "webp", "")
	v.When("SD_WEBM", "webm", "")
	wantsOwnGGML, isSet := v.Bool("SD_USE_VENDORED_GGML")
	switch {
	case !isSet:
	case wantsOwnGGML && stacked:
		v.Failf("SD_USE_VENDORED_GGML asks for a second ggml, and a stack has one: " +
			"set it to 0, or build stable-diffusion.cpp alone with build-stable-diffusion")
	case !wantsOwnGGML && !stacked:
		v.Failf("SD_USE_VENDORED_GGML asks for llama.cpp's ggml: use build-stack --engines stable-diffusion")
	}
}

func readsSubmodule(s spec.Settings, dir string) bool {
	switch {
	case dir == "ggml":
		return s.OwnGGML
	case path.Base(dir) == "cutlass":
		// The engine's own CUDA kernels use CUTLASS, and are built only on its own ggml.
		return s.OwnGGML && s.Has(backend.CUDA)
	}
	return dir == webpDir && s.WebP || dir == webmDir && s.WebM
}

func libraries(s spec.Settings) []engine.Library {
	libraries := []engine.Library{
		{Name: "stable-diffusion", Public: []string{"include/*.h"}, Helpers: []string{"thirdparty/stb_*.h"}},
	}
	// Only the engine's programs link these libraries. The tree has them for users who write their own programs.
	if s.WebP {
		libraries = append(libraries,
			engine.Library{Name: "webp", Helpers: []string{webpDir + "/src/webp/*.h"}},
			engine.Library{Name: "webpmux", Target: "libwebpmux", Helpers: []string{webpDir + "/src/webp/mux*.h"}},
		)
	}
	if s.WebM {
		libraries = append(libraries,
			engine.Library{Name: "webm", Helpers: []string{webmDir + "/mkvmuxer/*.h", webmDir + "/mkvparser/*.h"}})
	}
	return libraries
}

// The version goes into a macro unquoted, so a ref is the version only if the ref is a plain word.
var plainWord = regexp.MustCompile(`^[\w.-]+$`)

var versionTag = regexp.MustCompile(`^master-\d+-[0-9a-f]+$`)

const unknownVersion = "unknown"

func version(s spec.Settings, origin source.Origin) string {
	switch {
	case s.SDVersion != "":
		return s.SDVersion
	case slices.ContainsFunc(origin.Tags, versionTag.MatchString):
		return origin.Tag(versionTag)
	case plainWord.MatchString(origin.Ref) && !source.IsCommit(origin.Ref):
		return origin.Ref
	case origin.Commit != "":
		return origin.ShortCommit(7)
	}
	return unknownVersion
}

func remarks(project *cmake.Project, _ spec.Settings) []string {
	if project.Variable("SDCPP_BUILD_VERSION") != unknownVersion {
		return nil
	}
	return []string{"stable-diffusion.cpp's version is unknown: set it with --sd-version"}
}

func options(s spec.Settings, origin source.Origin) []string {
	options := []string{
		// If the project found a git, it would overwrite the version and the commit with git's answers.
		"-DGIT_EXE=OFF", "-DSDCPP_BUILD_VERSION=" + version(s, origin),
		"-DSDCPP_BUILD_COMMIT=" + origin.ShortCommit(7), "-DSD_BUILD_COMMIT=" + origin.ShortCommit(7),
		cmake.Switch(upstreamGGML, !s.OwnGGML),
		cmake.Switch("SD_BUILD_SHARED_LIBS", s.Shared),
		cmake.Switch("SD_WEBP", s.WebP),
		cmake.Switch("SD_WEBM", s.WebM),
		cmake.Switch("SD_BUILD_EXAMPLES", len(s.Programs) > 0),
		"-DSD_SERVER_BUILD_FRONTEND=OFF",
	}
	for _, candidate := range backend.All {
		if option := backendOptions[candidate]; option != "" {
			options = append(options, cmake.Switch(option, s.Has(candidate)))
		}
	}
	return options
}
