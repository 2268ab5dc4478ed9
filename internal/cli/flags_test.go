package cli

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/input/source"
)

type parameter struct{ Type, Default, Help string }

var (
	commandLineOnly = []string{"output", "force", "keep-work", "toolchain", "from-env", "dry-run"}
	// The command line takes these as arguments or from the environment, or has no use for them.
	noFlag = []string{
		"ctx", "tree", "manifest", "base", "gitCredentials", "ccacheCredentials",
		"project", "targets", "before", "after",
	}
	flagTypes = map[string]string{
		"[]string": "stringSlice", "*dagger.Directory": "string", "*dagger.File": "string",
		"[]*dagger.Directory": "stringSlice",
		"string":              "string", "bool": "bool", "int": "int",
	}
)

func kebab(name string) string {
	return strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "$1-$2"))
}

// constructor is the name under which daggerFunctions gives the flags that come before a function.
const constructor = "new"

func isDaggersOwn(path string) bool { return filepath.Base(path) == "dagger.gen.go" }

// daggerFunctions reads the module's functions as the engine does: from their parameters and comments.
func daggerFunctions(t *testing.T) map[string]map[string]parameter {
	paths, err := filepath.Glob("../../*.go")
	require.NoError(t, err)
	functions, positions := map[string]map[string]parameter{}, token.NewFileSet()
	for _, path := range slices.DeleteFunc(paths, isDaggersOwn) {
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
		require.NoError(t, err)
		comments := ast.NewCommentMap(positions, file, file.Comments)
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			// The command line has no counterpart of a container.
			if !ok || !function.Name.IsExported() || function.Name.Name == "Runtime" {
				continue
			}
			name, parameters := kebab(function.Name.Name), map[string]parameter{}
			if function.Recv != nil && types.ExprString(function.Recv.List[0].Type) == "*Cache" {
				name = "cache " + name
			}
			if strings.HasPrefix(name, "build-") {
				assert.Contains(t, function.Doc.Text(), `+cache="session"`, "%s may resolve a branch", name)
			}
			used := identifiers(function.Body)
			for _, field := range function.Type.Params.List {
				assert.Contains(t, used, field.Names[0].Name, "%s drops a parameter", name)
				isArgument := name == "update" && field.Names[0].Name == "engines"
				if isArgument || slices.Contains(noFlag, field.Names[0].Name) {
					continue
				}
				// `dagger call` has a --json of its own.
				flag := strings.Replace(kebab(field.Names[0].Name), "as-json", "json", 1)
				parameters[flag] = readParameter(t, types.ExprString(field.Type), comments[field][0].Text())
			}
			// Go's keyword cannot name a function.
			functions[strings.Replace(name, "pack", "package", 1)] = parameters
		}
	}
	return functions
}

func identifiers(node ast.Node) (names []string) {
	for n := range ast.Preorder(node) {
		if identifier, ok := n.(*ast.Ident); ok {
			names = append(names, identifier.Name)
		}
	}
	return names
}

func readParameter(t *testing.T, goType, comment string) parameter {
	lines := strings.Split(strings.TrimSpace(comment), "\n")
	help := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.HasPrefix(line, "+") })
	p := parameter{Type: flagTypes[goType], Help: strings.Join(help, " ")}
	if goType == "*dagger.Directory" && strings.Contains(p.Help, " source ") {
		var ignored []string
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(lines[len(lines)-1], "+ignore=")), &ignored))
		assert.Subset(t, ignored, source.Ignored)
	}
	return p
}

func TestCommandsAndDaggerFunctionsHaveTheSameFlags(t *testing.T) {
	commands := map[string]map[string]parameter{constructor: {}}
	all := rootCommand().Commands()
	for _, command := range all {
		all = append(all, command.Commands()...)
	}
	for _, command := range all {
		if command.Hidden {
			continue
		}
		parameters := map[string]parameter{}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			p := parameter{Type: flag.Value.Type(), Help: flag.Usage}
			if p.Type == "string" {
				p.Default = flag.DefValue
			}
			if strings.HasPrefix(flag.Name, "ccache-") {
				commands[constructor][flag.Name] = p
			} else if !flag.Hidden && !slices.Contains(commandLineOnly, flag.Name) {
				parameters[flag.Name] = p
			}
		})
		commands[strings.TrimPrefix(command.CommandPath(), "kiln ")] = parameters
	}
	assert.Equal(t, commands, daggerFunctions(t))
}
