// Command generate writes the Dagger functions and the project file's schema, which come from the option table. Run it
// in the top directory.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"go/format"
	"log"
	"os"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
)

// fileName does not end in .gen.go, because Dagger drops the functions of such a file without a word if the module's
// directory is called dagger.
const fileName = "functions_gen.go"

//go:embed functions.go.tmpl
var templateText string

func main() {
	code, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(fileName, code, 0o644); err != nil {
		log.Fatal(err)
	}
	schema, err := project.Schema()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(project.SchemaFile, schema, 0o644); err != nil {
		log.Fatal(err)
	}
}

func generate() ([]byte, error) {
	functions, err := template.New(fileName).Funcs(template.FuncMap{
		"exported": exported, "options": options, "parameter": parameter, "goType": goType, "list": list,
	}).Parse(templateText)
	if err != nil {
		return nil, err
	}
	var code bytes.Buffer
	data := map[string]any{
		"Builds": registry.Builds, "Toolchain": registry.Toolchain, "Reproduce": replay.Command,
		"Project": project.Command, "IgnoredAnywhere": ignoredAnywhere(),
	}
	if err := functions.Execute(&code, data); err != nil {
		return nil, err
	}
	return format.Source(code.Bytes())
}

// ignoredAnywhere leaves out the patterns for the top of a source, which a project's directory is not.
func ignoredAnywhere() []string {
	isForTop := func(pattern string) bool { return !strings.HasPrefix(pattern, "**/") }
	return slices.DeleteFunc(slices.Clone(source.Ignored), isForTop)
}

func options(all []spec.Option) []spec.Option {
	return slices.DeleteFunc(slices.Clone(all), func(option spec.Option) bool { return option.CommandLineOnly })
}

// exported turns build-llama into BuildLlama.
func exported(name string) string {
	var camel strings.Builder
	for word := range strings.SplitSeq(name, "-") {
		camel.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return camel.String()
}

// parameter returns the name in Go from which Dagger makes the option's flag.
func parameter(option spec.Option) string {
	if option.Parameter != "" {
		return option.Parameter
	}
	return option.Name[:1] + exported(option.Name)[1:]
}

func goType(option spec.Option) string {
	switch field := option.Field(&spec.Build{}).(type) {
	case *spec.Directory:
		return "*dagger.Directory"
	case *spec.File:
		return "*dagger.File"
	case *spec.Paths:
		return "[]*dagger.Directory"
	case *spec.Words:
		// Dagger would split a list at its commas.
		return "string"
	default:
		return strings.TrimPrefix(fmt.Sprintf("%T", field), "*")
	}
}

// list spells a list as Dagger's pragmas do.
func list(items []string) (string, error) {
	text, err := json.Marshal(items)
	return string(text), err
}
