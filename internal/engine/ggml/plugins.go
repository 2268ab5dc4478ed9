package ggml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

const pluginLoader = "src/ggml-backend-reg.cpp"

// ggml looks for plugins in the directory that the macro GGML_BACKEND_DIR names, then beside the program, and then in
// the working directory. That macro is meant to be a fixed path; as a variable, it follows the tree when it is moved.
const pluginDirPrelude = `#include <dlfcn.h>
#include <filesystem>
#include <string>
static std::string kiln_folder_of_libggml() {
    Dl_info self;
    if (!dladdr(reinterpret_cast<void *>(&kiln_folder_of_libggml), &self)) {
        return ".";
    }
    std::error_code ignored;
    return std::filesystem::canonical(self.dli_fname, ignored).parent_path().string();
}
// Settled at load time: the loader's path can be relative, and the program can change its working folder.
static const std::string kiln_plugin_folder = kiln_folder_of_libggml();
#define GGML_BACKEND_DIR kiln_plugin_folder
#line 1
`

const windowsPluginDirPrelude = `#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#include <filesystem>
#include <string>
static std::string kiln_folder_of_ggml() {
    const DWORD  flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE      self  = nullptr;
    std::wstring path(32768, 0);
    GetModuleHandleExW(flags, reinterpret_cast<LPCWSTR>(&kiln_folder_of_ggml), &self);
    path.resize(GetModuleFileNameW(self, path.data(), static_cast<DWORD>(path.size())));
    const auto folder = std::filesystem::path(path).parent_path().u8string();
    return std::string(folder.begin(), folder.end());
}
#define GGML_BACKEND_DIR kiln_folder_of_ggml()
#line 1
`

// endOfDefaultSearch matches the end of the branch that lists the default directories.
var endOfDefaultSearch = regexp.MustCompile(`\}\s*else\s*\{\s*search_paths\.push_back\([^;]*user_search_path`)

func hasPluginDir(loader []byte) bool { return bytes.Contains(loader, []byte("GGML_BACKEND_DIR")) }

func inspectPluginLoader(fsys fs.FS) error {
	text, _ := fs.ReadFile(fsys, pluginLoader) // a missing file lacks the macro too
	if !hasPluginDir(text) {
		return errors.New("this version of ggml has no GGML_BACKEND_DIR in " + pluginLoader +
			", so it would not find its plugins in lib/: use a later version, or one CPU level instead of --cpu all")
	}
	return nil
}

// adjustPluginSearch makes the ggml in dir look for plugins only in the directory that libggml is loaded from. A static
// ggml has no such directory. The other default directories can hold the plugins of another ggml, or of an attacker.
func adjustPluginSearch(dir string, s spec.Settings) error {
	path := filepath.Join(dir, pluginLoader)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // this ggml is older than plugins
	}
	if err != nil {
		return err
	}
	keptDirs := 0
	if s.Shared && hasPluginDir(text) {
		prelude := pluginDirPrelude
		if !s.Platform().OS.HasDlopen {
			prelude = windowsPluginDirPrelude
		}
		// A compiler accepts a byte order mark only at the start of a file.
		text, err = io.ReadAll(io.MultiReader(strings.NewReader(prelude), files.DecodeText(bytes.NewReader(text))))
		if err != nil {
			return err
		}
		keptDirs = 1
	}
	text = endOfDefaultSearch.ReplaceAll(text, fmt.Appendf(nil, "search_paths.resize(%d); $0", keptDirs))
	if s.LibSuffix != "" {
		text, err = addPluginSuffix(text, s)
		if err != nil {
			return err
		}
	}
	return files.Replace(path, text)
}

// addPluginSuffix makes the loader look for the renamed plugins, and for no others in the same directory.
func addPluginSuffix(loader []byte, s spec.Settings) ([]byte, error) {
	suffix := `fs::path("-` + s.LibSuffix + `").native()`
	const baseName, isVariant = "+ backend_filename_extension().native()", "&& ext == file_extension"
	for _, code := range []string{baseName, isVariant} {
		if s.Plugins() && !bytes.Contains(loader, []byte(code)) {
			return nil, errors.New("this version of ggml looks for its plugins in a way that kiln cannot rename: " +
				"drop --lib-suffix, or use one CPU level instead of --cpu all")
		}
	}
	hasSuffix := " && filename.native().find(" + suffix + " + ext.native()) != fs::path::string_type::npos"
	edits := strings.NewReplacer(baseName, "+ "+suffix+" "+baseName, isVariant, isVariant+hasSuffix)
	return []byte(edits.Replace(string(loader))), nil
}
