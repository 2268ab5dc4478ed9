package ggml

import "bytes"

// LoadLibraryW looks for the DLLs that a plugin needs beside the program, where $ORIGIN on other systems looks beside
// the plugin. The flags need a full path, and leave out PATH, so the plain call remains as the second attempt. The code
// is one line, which keeps the file's line numbers.
const loadWithNeighbours = `[](const wchar_t * name) { ` +
	`std::wstring full(32768, 0); ` +
	`const bool has_directory = std::wstring(name).find_first_of(L"/\\") != std::wstring::npos; ` +
	`const HMODULE module = has_directory && GetFullPathNameW(name, 32768, &full[0], nullptr) ? ` +
	`LoadLibraryExW(full.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) : ` +
	`nullptr; ` +
	`return module ? module : LoadLibraryW(name); }(`

// adjustDependencySearch makes a plugin for Windows find the DLLs in its own directory.
func adjustDependencySearch(dir string) error {
	// The call has moved from the first of these files to the second.
	for _, name := range []string{pluginLoader, "src/ggml-backend-dl.cpp"} {
		err := editSource(dir, name, func(text []byte) ([]byte, error) {
			return bytes.ReplaceAll(text, []byte("LoadLibraryW("), []byte(loadWithNeighbours)), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
