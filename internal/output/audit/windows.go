package audit

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
)

// This file has the rules that only outputs for Windows can break.

// asLibrary returns the path that a DLL would have on other systems, such as lib/libggml.dll for bin/ggml.dll. It
// returns any other path as it is.
func asLibrary(name string) string {
	base, isInBin := strings.CutPrefix(name, "bin/")
	if isInBin && path.Ext(name) == ".dll" {
		return "lib/lib" + base
	}
	return name
}

// checkPlainFiles reports what would be lost in a file system that ignores letter case and has no symbolic links.
func checkPlainFiles(found []manifest.File, r *Result) {
	spelling := map[string]string{}
	reported := map[string]bool{}
	for _, file := range found {
		if file.Link != "" {
			r.failf("%s is a symbolic link, which Windows does not keep", file.Path)
		}
		for name := file.Path; name != "."; name = path.Dir(name) {
			other, isTaken := spelling[strings.ToLower(name)]
			switch {
			case !isTaken:
				spelling[strings.ToLower(name)] = name
			case other != name && !reported[name]:
				reported[name] = true
				r.failf("%s and %s have the same name on Windows", other, name)
			}
		}
	}
	if r.Status == Failed {
		r.Remedy = "rename that file in the source, or replace the link with a copy"
	}
}

func checkTimestamps(binaries []binary.File, r *Result) {
	for _, file := range binaries {
		if file.Timestamp != 0 {
			when := time.Unix(int64(file.Timestamp), 0).UTC()
			r.failf("%s holds the timestamp %s", file.Name, when.Format(time.DateTime))
			r.Remedy = "drop whatever in --cmake-args or the source writes that, which makes two builds differ"
		}
	}
}

// runtimeSymbol matches the symbols of the C and C++ runtimes. A program that links the import library could bind to
// the DLL's copies, or fail with duplicate symbols.
var runtimeSymbol = regexp.MustCompile(
	`^(_?atexit|_onexit|DllMain\w*|__(cxa|gxx|mingw)_\w+|_Unwind_\w+|_Z(n[wa]|d[la])\w+|_ZN?K?St\w+)$`)

// checkExports checks that a DLL exports its own interface and nothing of a runtime, and can be linked.
func (s *subject) checkExports(file binary.File, r *Result) {
	if !file.DLL {
		return
	}
	before := len(r.Findings)
	if len(file.Exports) == 0 {
		r.failf("%s exports nothing", file.Name)
	}
	if i := slices.IndexFunc(file.Exports, runtimeSymbol.MatchString); i >= 0 {
		r.failf("%s exports %s, which belongs to the C or C++ runtime", file.Name, file.Exports[i])
	}
	imports := "lib/" + strings.TrimSuffix(path.Base(file.Name), ".dll") + ".lib"
	if !s.IsSubset && !s.promises.IsBinding && !s.isPlugin(file.Name) && !s.exists(imports) {
		r.failf("%s has no import library %s", file.Name, imports)
	}
	if len(r.Findings) > before {
		r.Remedy = "mark the library's C functions for export in its header, " +
			"and drop whatever in --cmake-args or the source exports everything"
	}
}
