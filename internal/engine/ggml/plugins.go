package ggml

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/files"
)

const pluginLoader = "src/ggml-backend-reg.cpp"

// ggml looks for plugins beside the program, in the working directory, and in the directory that the macro
// GGML_BACKEND_DIR names. That macro is meant to be a fixed path; as a call, it follows the tree wherever it is moved.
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

func inspectPluginLoader(fsys fs.FS) error {
	text, _ := fs.ReadFile(fsys, pluginLoader) // a missing file lacks the macro too
	if !bytes.Contains(text, []byte("GGML_BACKEND_DIR")) {
		return errors.New("this version of ggml has no GGML_BACKEND_DIR in " + pluginLoader +
			", so it would not find its plugins in lib/: use a later version, or one CPU level instead of --cpu all")
	}
	return nil
}

// findPluginsBesideLibrary makes the ggml in dir look for plugins in the directory that libggml is loaded from.
func findPluginsBesideLibrary(dir string) error {
	path := filepath.Join(dir, pluginLoader)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return files.Replace(path, append([]byte(pluginDirPrelude), text...))
}
