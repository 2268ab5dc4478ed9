// Package whisper builds whisper.cpp.
package whisper

import (
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

const sdl = "WHISPER_SDL2"

// Engine is whisper.cpp.
var Engine = &engine.CMake{
	Project: engine.Project{
		Name:         "whisper",
		Title:        "whisper.cpp",
		Licence:      "MIT",
		Repo:         "https://github.com/ggml-org/whisper.cpp",
		Ref:          "v1.8.4",
		Marks:        []string{"CMakeLists.txt", "include/whisper.h"},
		VersionTags:  engine.ReleaseTag,
		MemoryPerJob: jobs.GiB,
		Commands:     stack.Alone,
	},
	Libraries:        libraries,
	LibraryPrefixes:  []string{"whisper", "parakeet"},
	VersionVariables: []string{"WHISPER_VERSION_BASE", "PROJECT_VERSION"},
	ProgramOptions: map[string]string{
		"whisper-stream": sdl, "whisper-command": sdl, "whisper-talk-llama": sdl, "whisper-lsp": sdl, "wchess": sdl,
	},
	Unsupported: append(engine.ForwardedBackends("WHISPER_", "CUDA", "METAL", "RPC", "SYCL", "SYCL_F16"),
		engine.Forwarded("WHISPER_NATIVE", "GGML_NATIVE", "--cpu native"),
		engine.Forwarded("WHISPER_SANITIZE_ADDRESS", "GGML_SANITIZE_ADDRESS", "--sanitize address"),
		engine.Forwarded("WHISPER_SANITIZE_THREAD", "GGML_SANITIZE_THREAD", "--sanitize thread"),
		engine.Forwarded("WHISPER_SANITIZE_UNDEFINED", "GGML_SANITIZE_UNDEFINED", "--sanitize undefined")),
	Options: options,
	OnGGML: &engine.OnGGML{
		Short:           "whisper",
		SystemGGML:      "WHISPER_USE_SYSTEM_GGML",
		OptionPrefix:    "WHISPER_",
		ProgramPrefixes: []string{"whisper-", "parakeet-"},
		RefVariable:     "WHISPERCPP_VERSION",
		Vendored:        []string{"stb_vorbis_"},
		StackedCode:     []string{"src/*.cpp", "examples/common*.cpp"},
	},
}

func libraries(spec.Settings) []engine.Library {
	return []engine.Library{
		{Name: "whisper", Public: []string{"include/*.h"}},
		{Name: "whisper-common", Target: "common", Helpers: []string{"examples/*.h", "examples/*.hpp"}},
		{Name: "parakeet", Optional: true},
	}
}

func options(_ spec.Settings, origin source.Origin) []string {
	return append(engine.ReleaseOptions("WHISPER_BUILD_IS_DEV", origin),
		// The common library is among the examples. No example's program is compiled unless --programs names it.
		"-DWHISPER_BUILD_EXAMPLES=ON",
		"-DWHISPER_BUILD_TESTS=OFF", "-DWHISPER_CURL=OFF", "-DWHISPER_SDL2=OFF")
}
