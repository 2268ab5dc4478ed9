package llama

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

const (
	// webUIDir is the directory of the source whose files the server embeds, whatever the switches for the web UI are.
	webUIDir  = "tools/ui/dist"
	webUIPage = "index.html"
)

func resolveWebUI(r *spec.Resolver) {
	switch {
	case r.WebUI == "":
	case !r.Contains(r.WebUI)(webUIPage):
		r.Problems.Addf("--web-ui", "there is no %s in it: give the directory that `npm run build` wrote", webUIPage)
	case len(r.Programs) == 0:
		r.Problems.Addf("--web-ui", "only a program embeds the web UI: add --programs llama-server")
	}
}

func needsWebUI(option string) engine.Unsupported {
	return engine.Unsupported{
		Option: option,
		Reason: "needs a download, and kiln builds offline: drop it, and give the built files with --web-ui DIR",
		Unless: func(r *spec.Resolver) bool {
			source := r.Source("llama").Dir
			return r.WebUI != "" || source != "" && r.Contains(source)(webUIDir+"/"+webUIPage)
		},
	}
}

// checkEmbedded looks for the web UI's bytes in the binaries. Some versions embed only files of certain names, and go
// on with a warning if one of those is missing.
func checkEmbedded(project *cmake.Project, ui fs.FS, binaries []string) error {
	if cmake.IsTrue(project.Value("LLAMA_UI_GZIP")) {
		return nil
	}
	missing, err := pageAndAssets(ui)
	if err != nil {
		return err
	}
	for _, binary := range binaries {
		content, err := os.ReadFile(binary)
		if err != nil {
			return err
		}
		maps.DeleteFunc(missing, func(_ string, text []byte) bool { return bytes.Contains(content, text) })
		if len(missing) == 0 {
			return nil
		}
	}
	return fmt.Errorf("--web-ui: no program has the web UI's %s: give the files that `npm run build` writes in this "+
		"version's tools/ui, and name llama-server in --programs. Some versions embed only index.html, bundle.js, "+
		"bundle.css and loading.html, and need all four", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
}

// pageAndAssets returns the content of the page, and of the scripts and style sheets that the page names.
func pageAndAssets(ui fs.FS) (map[string][]byte, error) {
	page, err := fs.ReadFile(ui, webUIPage)
	if err != nil {
		return nil, err
	}
	names, err := files.List(ui)
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{webUIPage: bytes.TrimSpace(page)}
	for _, name := range names {
		isAsset := path.Ext(name) == ".js" || path.Ext(name) == ".css"
		if !isAsset || !bytes.Contains(page, []byte(name)) {
			continue
		}
		text, err := fs.ReadFile(ui, name)
		if err != nil {
			return nil, err
		}
		contents[name] = bytes.TrimSpace(text)
	}
	return contents, nil
}
