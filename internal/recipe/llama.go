package recipe

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/jobs"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/target"
)

//go:embed llama.cmake
var llamaPrelude string

// Llama is llama.cpp.
var Llama = &Recipe{
	Name: "llama", Title: "llama.cpp", Short: "llama", Licence: "MIT",
	Repo: "https://github.com/ggml-org/llama.cpp", Ref: "b9318",
	Marks:            []string{"CMakeLists.txt", "include/llama.h", "ggml/CMakeLists.txt"},
	OptionPrefix:     "LLAMA_",
	ProgramPrefixes:  []string{"llama-"},
	ProgramOptions:   map[string]string{"rpc-server": "GGML_RPC", "ggml-rpc-server": "GGML_RPC"},
	BuildsTests:      true,
	Vendored:         []string{"stbi_", "ma_"},
	Prelude:          llamaPrelude,
	Prepare:          llamaPrepare,
	SystemGGML:       "LLAMA_USE_SYSTEM_GGML",
	VersionVariables: []string{"LLAMA_VERSION_BASE", "LLAMA_INSTALL_VERSION"},
	Libraries:        llamaLibraries,
	Options:          llamaOptions,
	MemoryPerJob:     fixedMemory(2 * jobs.GiB),
}

func llamaLibraries(s Settings) []Library {
	common := Library{
		Name: "llama-common", Target: "common",
		Helpers: []string{"common/*.h", "common/*.hpp", "common/jinja/*.h", "vendor/nlohmann/*.hpp"},
	}
	if s.OpenSSL {
		common.Needs = Need{
			AnyOf:  []string{"ssl"},
			Remedy: "--openssl needs OpenSSL 3 with its headers (`apt install libssl-dev`), and a llama.cpp that has LLAMA_OPENSSL",
		}
	}
	libraries := []Library{
		{Name: "llama", Public: []string{"include/*.h"}},
		common,
		{Name: "mtmd", Public: []string{"tools/mtmd/mtmd.h", "tools/mtmd/mtmd-helper.h"}, Helpers: []string{"tools/mtmd/*.h"}},
	}
	if s.Server {
		libraries = append(libraries,
			Library{Name: "server-context", Helpers: []string{"tools/server/server-*.h"}},
			Library{Name: "cpp-httplib", Helpers: []string{"vendor/cpp-httplib/httplib.h"}},
		)
	}
	return libraries
}

var llamaBuildTag = regexp.MustCompile(`^(?:refs/tags/)?b(\d+)$`)

func llamaOptions(s Settings, origin source.Origin) []string {
	// The build sees no .git, from which llama.cpp would read these two.
	number := "0"
	if match := llamaBuildTag.FindStringSubmatch(origin.Ref); match != nil {
		number = match[1]
	}
	// The server's switch also gates llama-cli, and the app links most of the others.
	programs := len(s.Programs) > 0
	app := slices.Contains(s.Programs, "llama") || slices.Contains(s.Programs, "llama-app")
	tests := slices.ContainsFunc(s.Programs, func(name string) bool { return !strings.HasPrefix(name, "llama") })
	return append(releaseOptions("LLAMA_BUILD_IS_DEV", origin),
		"-DLLAMA_BUILD_NUMBER="+number, "-DLLAMA_BUILD_COMMIT="+origin.ShortCommit(9),
		// Tools are on for mtmd's sake; none of their programs is compiled unless it is asked for.
		"-DLLAMA_BUILD_COMMON=ON", "-DLLAMA_BUILD_TOOLS=ON",
		target.Switch("LLAMA_BUILD_TESTS", tests),
		target.Switch("LLAMA_BUILD_EXAMPLES", programs), target.Switch("LLAMA_BUILD_APP", app),
		target.Switch("LLAMA_BUILD_SERVER", s.Server || programs), target.Switch("LLAMA_OPENSSL", s.OpenSSL), "-DLLAMA_CURL=OFF",
		// The web UI under its old name and its new one, and its download, which has a switch of its own.
		"-DLLAMA_BUILD_WEBUI=OFF", "-DLLAMA_BUILD_UI=OFF", "-DLLAMA_USE_PREBUILT_UI=OFF",
		// A UI in tools/ui/dist is embedded in any case, and the builder's gzip would write each file's time into it.
		"-DLLAMA_UI_GZIP=OFF",
	)
}

// Later versions of subprocess.h do the same: before glibc 2.29, only a child with its own working directory fails.
const subprocessPrelude = `// Added by kiln: glibc has this function from 2.29.
#include <errno.h>
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 29
#define posix_spawn_file_actions_addchdir_np(actions, directory) ENOSYS
#endif
#line 1
`

func llamaPrepare(dir string, _ Settings) error {
	path := filepath.Join(dir, "vendor", "sheredom", "subprocess.h")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte("addchdir_np")) || bytes.Contains(text, []byte("SUBPROCESS_HAVE_CWD")) {
		return nil
	}
	return files.Replace(path, append([]byte(subprocessPrelude), text...))
}
