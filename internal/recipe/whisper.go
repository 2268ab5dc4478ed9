package recipe

import (
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/source"
)

const whisperSDL = "WHISPER_SDL2"

// Whisper is whisper.cpp.
var Whisper = &Recipe{
	Name: "whisper", Title: "whisper.cpp", Short: "whisper", Licence: "MIT",
	Repo: "https://github.com/ggml-org/whisper.cpp", Ref: "v1.8.4",
	Marks:           []string{"CMakeLists.txt", "include/whisper.h"},
	OptionPrefix:    "WHISPER_",
	ProgramPrefixes: []string{"whisper-", "parakeet-"},
	ProgramOptions: map[string]string{
		"whisper-stream": whisperSDL, "whisper-command": whisperSDL, "whisper-talk-llama": whisperSDL,
		"whisper-lsp": whisperSDL, "wchess": whisperSDL,
	},
	StackedCode:      []string{"src/*.cpp", "examples/common*.cpp"},
	SystemGGML:       "WHISPER_USE_SYSTEM_GGML",
	VersionVariables: []string{"WHISPER_VERSION_BASE", "PROJECT_VERSION"},
	Libraries: func(Settings) []Library {
		return []Library{
			{Name: "whisper", Public: []string{"include/*.h"}},
			{Name: "whisper-common", Target: "common", Helpers: []string{"examples/*.h", "examples/*.hpp"}},
			{Name: "parakeet", Optional: true},
		}
	},
	Options: func(_ Settings, origin source.Origin) []string {
		// Examples are on for the common library's sake; none of their programs is compiled unless it is asked for.
		return append(releaseOptions("WHISPER_BUILD_IS_DEV", origin),
			"-DWHISPER_BUILD_EXAMPLES=ON", "-DWHISPER_BUILD_TESTS=OFF", "-DWHISPER_CURL=OFF", "-DWHISPER_SDL2=OFF")
	},
	MemoryPerJob: fixedMemory(jobs.GiB),
}
