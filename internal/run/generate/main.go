// Command generate writes the Dagger functions and the project file's schema, which come from the option table. Run it
// in the top directory.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"go/format"
	"log"
	"os"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/project"
	"dagger/kiln/internal/run/container"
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
		"method": method, "options": options, "parameter": parameter, "goType": goType, "json": toJSON,
		"daggerDefault": daggerDefault,
	}).Parse(templateText)
	if err != nil {
		return nil, err
	}
	var code bytes.Buffer
	if err := functions.Execute(&code, container.Functions); err != nil {
		return nil, err
	}
	return format.Source(code.Bytes())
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
	switch field := option.In(&spec.Call{}).(type) {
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

// method returns the receiver and the name of a function's method.
func method(f container.Function) string {
	receiver, name := "k *Kiln", cmp.Or(f.DaggerName, f.Name)
	if parent, child, isSubcommand := strings.Cut(name, " "); isSubcommand {
		receiver, name = "k *"+exported(parent), child
	}
	return "(" + receiver + ") " + exported(name)
}

func daggerDefault(option spec.Option) any {
	if goType(option) == "[]string" {
		return []string{option.DaggerDefault}
	}
	return option.DaggerDefault
}

// toJSON spells a value as Dagger's pragmas do.
func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}
