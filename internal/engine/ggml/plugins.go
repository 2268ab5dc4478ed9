package ggml

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"dagger/kiln/internal/spec"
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

// ggml.cmake defines KILN_PLUGINS as the names of the tree's plugin files, each between colons. Another file in the
// directory is an earlier tree's if it is a CPU variant, or if the end of its name is the suffix of a ggml-base there.
// Any other variant is the user's own.
const ownPluginsPrelude = `#include <filesystem>
#include <string>
#ifndef KILN_PLUGINS
#define KILN_PLUGINS ""
#endif
static bool kiln_has_plugin(const std::string & part_of_name) {
    return std::string(KILN_PLUGINS).find(part_of_name) != std::string::npos;
}
static bool kiln_may_open(const std::filesystem::path & file, const std::string & backend) {
    const auto  utf8 = file.filename().u8string();
    std::string name(utf8.begin(), utf8.end());
    if (kiln_has_plugin(":" + name + ":") || backend == "cpu") {
        return kiln_has_plugin(":" + name + ":");
    }
    name.replace(name.find("-" + backend) + 1, backend.size(), "base");
    std::filesystem::path base = file.parent_path() / name;
    std::error_code       ignored;
    return !std::filesystem::exists(base, ignored) &&
           !std::filesystem::exists(base.replace_extension(".dylib"), ignored);
}
`

// isVariant ends the condition on which the loader opens a file to ask for its score. If no variant has a score, the
// loader goes on to the plugin of the plain name.
const (
	isVariant    = "&& ext == file_extension"
	isOwnVariant = " && (user_search_path || kiln_may_open(entry.path(), name))"
	noVariant    = "if (best_score == 0) {"
	unlessOwn    = ` if (!user_search_path && !kiln_has_plugin("ggml-" + std::string(name))) { return nullptr; }`
)

// endOfDefaultSearch matches the end of the branch that lists the default directories.
var endOfDefaultSearch = regexp.MustCompile(`\}\s*else\s*\{\s*search_paths\.push_back\([^;]*user_search_path`)

func hasPluginDir(loader []byte) bool { return bytes.Contains(loader, []byte("GGML_BACKEND_DIR")) }

func inspectPluginLoader(fsys fs.FS) error {
	text, _ := fs.ReadFile(fsys, pluginLoader) // a missing file lacks the macro too
	if !hasPluginDir(text) {
		return errors.New("this version of ggml has no GGML_BACKEND_DIR in " + pluginLoader +
			", so it would not find its plugins in lib/: use a later version, or a list of levels instead of --cpu all")
	}
	return nil
}

// adjustPluginSearch makes the ggml in dir look only in the directory that libggml is loaded from, because the other
// default directories can hold an attacker's plugins. A static ggml has no such directory.
func adjustPluginSearch(dir string, s spec.Settings) error {
	if !s.Platform().OS.HasDlopen {
		if err := adjustDependencySearch(dir); err != nil {
			return err
		}
	}
	return editSource(dir, pluginLoader, func(text []byte) ([]byte, error) { return adjustLoader(text, s) })
}

func adjustLoader(text []byte, s spec.Settings) (_ []byte, err error) {
	keptDirs := 0
	if s.Shared && hasPluginDir(text) {
		prelude := pluginDirPrelude
		if !s.Platform().OS.HasDlopen {
			prelude = windowsPluginDirPrelude
		}
		text, err = prepend(ownPluginsPrelude+prelude, text)
		if err != nil {
			return nil, err
		}
		text = bytes.ReplaceAll(text, []byte(isVariant), []byte(isVariant+isOwnVariant))
		text = bytes.ReplaceAll(text, []byte(noVariant), []byte(noVariant+unlessOwn))
		keptDirs = 1
	}
	text = endOfDefaultSearch.ReplaceAll(text, fmt.Appendf(nil, "search_paths.resize(%d); $0", keptDirs))
	if s.LibSuffix != "" && s.Plugins() {
		return addPluginSuffix(text, s)
	}
	return text, nil
}

// addPluginSuffix makes the loader look for the renamed plugins.
func addPluginSuffix(loader []byte, s spec.Settings) ([]byte, error) {
	suffix := `fs::path("-` + s.LibSuffix + `").native()`
	const baseName = "+ backend_filename_extension().native()"
	if !bytes.Contains(loader, []byte(baseName)) || !bytes.Contains(loader, []byte(isVariant)) {
		return nil, errors.New("this version of ggml looks for its plugins in a way that kiln cannot rename: " +
			"drop --lib-suffix, or use a list of levels instead of --cpu all")
	}
	return bytes.ReplaceAll(loader, []byte(baseName), []byte("+ "+suffix+" "+baseName)), nil
}
