package tree

import (
	"bytes"
	"embed"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/platform"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"pc":                quotePkgConfig,
	"pcLink":            pkgConfigLink,
	"cmake":             quoteCMake,
	"cmakeLink":         cmakeLink,
	"cmakeDependencies": cmakeDependencies,
	"cudaLibraries":     func(name string) string { return platform.Find(name).CUDALibraries },
	"rocmPackage":       isROCmPackage,
	"usesROCm":          func(l Library) bool { return slices.ContainsFunc(l.System, isROCm) },
	"usesCUDA":          func(l Library) bool { return slices.ContainsFunc(l.System, isCUDA) },
}).ParseFS(templateFiles, "templates/*"))

// writePackages writes a part's pkg-config files and CMake targets. kiln does not use the engines' own packages,
// because those hold build paths, and leave out libraries that a static link needs.
func writePackages(out string, part Part) error {
	for _, library := range part.Libraries {
		data := map[string]any{"Part": part, "Library": library}
		if err := render(out, "lib/pkgconfig/"+library.Name+".pc", "library.pc.tmpl", data); err != nil {
			return err
		}
	}
	return render(out, "lib/cmake/kiln/"+part.Name+"-targets.cmake", "targets.cmake.tmpl", part)
}

// writeGGMLPackage writes the package that the engines and consumers find with find_package(ggml).
func writeGGMLPackage(out string, part Part, project *cmake.Project) error {
	// Projects read from these switches how ggml was built, as they do from ggml's own package.
	switches := slices.DeleteFunc(slices.Clone(project.Cache), func(entry cmake.CacheEntry) bool {
		return !strings.HasPrefix(entry.Name, "GGML_") || entry.Type != "BOOL"
	})
	backends := strings.Split(project.Value("GGML_AVAILABLE_BACKENDS"), ";")
	data := map[string]any{"Part": part, "Switches": switches, "Backends": backends}
	if err := render(out, "lib/cmake/ggml/ggml-config.cmake", "ggml-config.cmake.tmpl", data); err != nil {
		return err
	}
	return render(out, "lib/cmake/ggml/ggml-config-version.cmake", "version.cmake.tmpl", part)
}

func render(out, name, templateName string, data any) error {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, templateName, data); err != nil {
		return err
	}
	return files.Write(filepath.Join(out, name), text.Bytes())
}

var pkgConfigSpecial = regexp.MustCompile(`[^\w+,./:=@-]`)

// quotePkgConfig makes text one literal word of a Cflags or Libs line.
func quotePkgConfig(text string) string { return pkgConfigSpecial.ReplaceAllString(text, `\$0`) }

// quoteCMake makes text literal between double quotes, and one element if that argument is a list.
var quoteCMake = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, `;`, `\;`).Replace
