package tree

import (
	"bytes"
	"embed"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"pc":                 quotePkgConfig,
	"pcLink":             pkgConfigLink,
	"cmake":              quoteCMake,
	"cmakeList":          quoteCMakeList,
	"macro":              func(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) },
	"cmakeLink":          cmakeLink,
	"cmakeDependencies":  cmakeDependencies,
	"cudaLibraries":      func(name string) string { return platform.Find(name).CUDALibraries },
	"hasMSVC":            func(name string) bool { return platform.Find(name).OS.HasMSVC },
	"hasImportLibraries": func(name string) bool { return platform.Find(name).OS.ImportLibrary != nil },
	"programManifest":    func() string { return ProgramManifest },
	"sharedLinks":        sharedLinks,
	"rocmPackage":        isROCmPackage,
	"usesROCm":           func(l Library) bool { return slices.ContainsFunc(l.System, isROCm) },
	"usesCUDA":           func(l Library) bool { return slices.ContainsFunc(l.System, isCUDA) },
}).ParseFS(templateFiles, "templates/*"))

// ProgramManifest is the object file that gives a consumer's program for Windows its application manifest. GCC looks
// for this name.
const ProgramManifest = "lib/cmake/kiln/default-manifest.o"

// sharedLinks lists the Links of a shared library without the static libraries, which are already inside it.
func sharedLinks(part Part, library Library) []string {
	return slices.DeleteFunc(slices.Clone(library.Links), func(name string) bool {
		return slices.ContainsFunc(part.Libraries, func(l Library) bool { return l.Name == name && !l.Shared })
	})
}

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

// builderPath matches a value with an absolute path, which would be wrong on the consumer's machine.
var builderPath = regexp.MustCompile(`(^|[;\s=]|-[IL])/`)

// writeGGMLPackage writes the package that the engines and consumers find with find_package(ggml).
func writeGGMLPackage(out string, part Part, project *cmake.Project) error {
	// Projects read from these variables how ggml was built, as they do from ggml's own package.
	variables := slices.DeleteFunc(project.Variables(), func(entry cmake.CacheEntry) bool {
		isUnused := slices.Contains(project.Unused, entry.Name)
		return isUnused || !ggmlVariable.MatchString(entry.Name) || builderPath.MatchString(entry.Value)
	})
	return writeUpstreamPackage(out, part, "ggml-config.cmake.tmpl", map[string]any{"Variables": variables})
}

var ggmlVariable = regexp.MustCompile(`^GGML_\w+$`)

// writeEnginePackage writes the package that consumers find by the engine's name. prefix starts its variables.
func writeEnginePackage(out string, part Part, project *cmake.Project, prefix string) error {
	return writeUpstreamPackage(out, part, "engine-config.cmake.tmpl", map[string]any{
		"Prefix": prefix,
		"Commit": project.Variable(prefix + "BUILD_COMMIT"),
		"Number": project.Variable(prefix + "BUILD_NUMBER"),
	})
}

func writeUpstreamPackage(out string, part Part, templateName string, data map[string]any) error {
	data["Part"] = part
	config := path.Join("lib", "cmake", part.Name, part.Name+"-config")
	if err := render(out, config+".cmake", templateName, data); err != nil {
		return err
	}
	// The engines name this file <engine>-version.cmake, which find_package never reads.
	return render(out, config+"-version.cmake", "version.cmake.tmpl", part)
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

// quoteCMakeList makes each element of a CMake list literal between double quotes.
var quoteCMakeList = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace
