// Package llama builds llama.cpp.
package llama

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/stack"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

//go:embed llama.cmake
var prelude string

// Engine is llama.cpp.
var Engine = &engine.CMake{
	Project: engine.Project{
		Name:         "llama",
		Title:        "llama.cpp",
		Licence:      "MIT",
		Repo:         "https://github.com/ggml-org/llama.cpp",
		Ref:          "b9318",
		Marks:        []string{"CMakeLists.txt", "include/llama.h", "ggml/CMakeLists.txt"},
		VersionTags:  regexp.MustCompile(buildTag.String() + "|" + engine.ReleaseTag.String()),
		MemoryPerJob: 2 * jobs.GiB,
		Commands:     stack.Alone,
	},
	Libraries:        libraries,
	LibraryPrefixes:  []string{"llama", "mtmd"},
	VersionVariables: []string{"LLAMA_VERSION_BASE", "LLAMA_INSTALL_VERSION"},
	ProgramOptions:   programOptions,
	Unsupported:      unsupported,
	BuildsTests:      true,
	Prepare:          patchSubprocess,
	Options:          options,
	Remarks:          remarks,
	Prelude:          prelude,
	OnGGML: &engine.OnGGML{
		Short:           "llama",
		SystemGGML:      "LLAMA_USE_SYSTEM_GGML",
		OptionPrefix:    "LLAMA_",
		ProgramPrefixes: []string{"llama-"},
		Flags:           spec.LlamaOptions,
		Resolve:         resolve,
		RefVariable:     "LLAMACPP_VERSION",
		ReadVariables:   readVariables,
		WebUIDir:        webUIDir,
		CheckWebUI:      checkEmbedded,
		Vendored:        []string{"stbi_", "ma_", "sha256_", "SHA1", "XXH"},
	},
}

var programOptions = map[string]string{"rpc-server": "GGML_RPC", "ggml-rpc-server": "GGML_RPC"}

var unsupported = append(engine.ForwardedBackends("LLAMA_", "CANN", "CUDA", "METAL", "RPC", "SYCL", "SYCL_F16"),
	engine.Forwarded("LLAMA_NATIVE", "GGML_NATIVE", "--cpu native"),
	engine.Downloads("LLAMA_LLGUIDANCE", "LLGuidance and its Rust crates", ""),
	engine.Downloads("LLAMA_BUILD_BORINGSSL", "BoringSSL", "FETCHCONTENT_SOURCE_DIR_BORINGSSL"),
	engine.Downloads("LLAMA_BUILD_LIBRESSL", "LibreSSL", "FETCHCONTENT_SOURCE_DIR_LIBRESSL"),
	engine.Downloads("LLAMA_CONNECT", "a ready-made llama-connect", ""),
	needsWebUI("LLAMA_BUILD_UI"), needsWebUI("LLAMA_USE_PREBUILT_UI"))

func resolve(r *spec.Resolver) {
	if r.LlamaVersion != "" {
		given := r.LlamaVersion
		r.LlamaVersion = "b" + strings.TrimPrefix(given, "b")
		if !buildTag.MatchString(r.LlamaVersion) {
			r.Problems.Addf("--llama-version", "invalid build number %q: give a tag such as b9000", given)
		}
	}
	system := r.Platform().OS
	if r.OpenSSL && !system.HasOpenSSL && !r.UsesSystemToolchain() {
		r.Problems.Addf("--openssl", "%s has no OpenSSL of its own to link: drop it%s",
			system.Name, r.OrSystemToolchain())
	}
	resolveWebUI(r)
}

// readVariables reads the variables of the script that built one program of llama.cpp.
func readVariables(v *spec.Variables, stacked bool) {
	if stacked {
		return
	}
	if v.HasCheckout("LLAMA_SRC_DIR") {
		v.Copy("LLAMA_SRC_DIR", "source")
	}
	v.Copy("LLAMA_BIN_DIR", "output")
	v.Copy("CMAKE_BUILD_PARALLEL", "jobs")
	v.Define("LLAMA_CMAKE_EXE_LINKER_FLAGS", "CMAKE_EXE_LINKER_FLAGS")
	v.Define("LLAMA_CMAKE_SHARED_LINKER_FLAGS", "CMAKE_SHARED_LINKER_FLAGS")
	v.Copy("LLAMA_CMAKE_EXTRA_ARGS", "cmake-args")
	v.When("LLAMA_BUILD_CUDA", "cuda", "")
}

func libraries(s spec.Settings) []engine.Library {
	common := engine.Library{
		Name:    "llama-common",
		Target:  "common",
		Helpers: []string{"common/*.h", "common/*.hpp", "common/jinja/*.h", "vendor/nlohmann/*.hpp"},
	}
	if s.OpenSSL {
		common.Needs = engine.Need{
			AnyOf: []string{"ssl"},
			Remedy: "--openssl needs OpenSSL 3 with its headers (`apt install libssl-dev`), " +
				"and a llama.cpp that has LLAMA_OPENSSL",
		}
	}
	libraries := []engine.Library{
		{Name: "llama", Public: []string{"include/*.h"}},
		common,
		{
			Name:    "mtmd",
			Public:  []string{"tools/mtmd/mtmd.h", "tools/mtmd/mtmd-helper.h"},
			Helpers: []string{"tools/mtmd/*.h"},
		},
	}
	if s.Server {
		libraries = append(libraries,
			engine.Library{Name: "server-context", Helpers: []string{"tools/server/server-*.h"}},
			engine.Library{Name: "cpp-httplib", Helpers: []string{"vendor/cpp-httplib/httplib.h"}},
		)
	}
	return libraries
}

var buildTag = regexp.MustCompile(`^b\d{1,9}$`)

var httpsOptions = []string{"LLAMA_OPENSSL", "LLAMA_BUILD_BORINGSSL", "LLAMA_BUILD_LIBRESSL", "LLAMA_CURL"}

func remarks(project *cmake.Project, s spec.Settings) []string {
	var remarks []string
	if project.Variable("LLAMA_BUILD_NUMBER") == "0" {
		remarks = append(remarks, "llama.cpp's version is unknown, so it reports build 0: set it with --llama-version")
	}
	isOn := func(option string) bool { return cmake.IsTrue(project.Value(option)) }
	hasHTTPS := slices.ContainsFunc(httpsOptions, isOn)
	if len(s.Programs) > 0 && !hasHTTPS {
		remarks = append(remarks, httpsRemark(s))
	}
	return remarks
}

func httpsRemark(s spec.Settings) string {
	const problem = "llama.cpp's programs have no HTTPS, which -hf needs: "
	if s.Platform().OS.HasOpenSSL {
		return problem + "--openssl adds it"
	}
	return problem + "download a model yourself, and give its file with -m"
}

func options(s spec.Settings, origin source.Origin) []string {
	number := strings.TrimPrefix(cmp.Or(s.LlamaVersion, origin.Tag(buildTag), "b0"), "b")
	hasPrograms := len(s.Programs) > 0
	hasApp := s.HasAllPrograms() || slices.Contains(s.Programs, "llama") || slices.Contains(s.Programs, "llama-app")
	hasTests := slices.ContainsFunc(s.NamedPrograms(), func(name string) bool {
		return !strings.HasPrefix(name, "llama") && programOptions[name] == ""
	})
	return append(engine.ReleaseOptions("LLAMA_BUILD_IS_DEV", origin),
		// llama.cpp would read these two values from .git, which kiln's copy lacks.
		"-DLLAMA_BUILD_NUMBER="+number, "-DLLAMA_BUILD_COMMIT="+origin.ShortCommit(9),
		// mtmd is among the tools. No tool's program is compiled unless --programs names it.
		"-DLLAMA_BUILD_COMMON=ON", "-DLLAMA_BUILD_TOOLS=ON",
		cmake.Switch("LLAMA_BUILD_TESTS", hasTests),
		cmake.Switch("LLAMA_BUILD_EXAMPLES", hasPrograms),
		cmake.Switch("LLAMA_BUILD_APP", hasApp),
		// The server's option also enables llama-cli, and the app links most of the other programs.
		cmake.Switch("LLAMA_BUILD_SERVER", s.Server || hasPrograms),
		cmake.Switch("LLAMA_OPENSSL", s.OpenSSL),
		"-DLLAMA_CURL=OFF",
		// These are the web UI's old name, its new name, and its download.
		"-DLLAMA_BUILD_WEBUI=OFF", "-DLLAMA_BUILD_UI=OFF", "-DLLAMA_USE_PREBUILT_UI=OFF",
		// A UI in tools/ui/dist is always embedded, and the builder's gzip would write each file's time into the
		// program.
		"-DLLAMA_UI_GZIP=OFF",
	)
}
