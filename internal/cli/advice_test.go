package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// textOf joins the literals of a sum of strings.
func textOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(node.Value) // fails for a number
		return text
	case *ast.BinaryExpr:
		return textOf(node.X) + textOf(node.Y)
	}
	return "%s"
}

// messages returns kiln's strings of several words by their positions.
func messages(t *testing.T) map[string]string {
	t.Helper()
	found, positions := map[string]string{}, token.NewFileSet()
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			text := textOf(node)
			if strings.Count(text, " ") < 2 {
				return true
			}
			found[positions.Position(node.Pos()).String()] = text
			return false
		})
		return nil
	}))
	return found
}

var (
	flagName = regexp.MustCompile("(?:^|[\\s(`\"])--([a-z][a-z\\d-]*)(%?)")
	// A message puts a command in backquotes, and an example indents it.
	kilnCommand  = regexp.MustCompile("(?m)(?:`|^ *)kiln ([^`\n]*)`|^  kiln (.*)")
	otherCommand = regexp.MustCompile("`[^`]*`")
	buildName    = regexp.MustCompile(`\bbuild-[a-z][a-z-]*[a-z]\b`)
)

// otherNames are the flags of other programs that kiln's strings have, and the words that only look like a command.
var otherNames = []string{"offload-arch", "build-id", "git", "branch", "build-system", "build-paths"}

// daggerFlags lists the parameters in the module's source.
func daggerFlags(t *testing.T) []string {
	t.Helper()
	var names []string
	parameter := regexp.MustCompile(`(?m)^\t(\w+) [\w.*\[\]]+,$`)
	wordStart := regexp.MustCompile(`([a-z])([A-Z])`)
	for _, path := range []string{"../../main.go", "../../functions_gen.go"} {
		for _, match := range parameter.FindAllStringSubmatch(testkit.Read(t, path), -1) {
			names = append(names, strings.ToLower(wordStart.ReplaceAllString(match[1], "$1-$2")))
		}
	}
	return names
}

// knownFlags lists the flags of all commands, on both front ends.
func knownFlags(t *testing.T) []string {
	t.Helper()
	known := daggerFlags(t)
	visitCommands(rootCommand(), func(command *cobra.Command) {
		command.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	})
	return known
}

func TestEveryFlagAndCommandThatAMessageNamesExists(t *testing.T) {
	root := rootCommand()
	visitCommands(root, func(*cobra.Command) {})
	known := slices.Concat(otherNames, knownFlags(t))

	commands := 0
	for position, text := range messages(t) {
		for _, match := range flagName.FindAllStringSubmatch(otherCommand.ReplaceAllString(text, ""), -1) {
			isPattern := match[2] != ""
			assert.True(t, isPattern || slices.Contains(known, match[1]), "%s: no command has --%s", position, match[1])
		}
		for _, name := range buildName.FindAllString(text, -1) {
			_, _, err := root.Find([]string{name})
			assert.True(t, err == nil || slices.Contains(known, name), "%s: there is no %s", position, name)
		}
		for _, match := range kilnCommand.FindAllStringSubmatch(text, -1) {
			line, _, _ := strings.Cut(match[1]+match[2], " -- ")
			words := strings.Fields(line)
			if strings.Contains(words[0], "%") {
				continue
			}
			commands++
			command, rest, err := root.Find(words)
			require.NoError(t, err, position)
			assert.False(t, command.HasSubCommands() && len(rest) > 0, "%s: there is no kiln %s", position, line)
			line, _, _ = strings.Cut(line, `"`)
			for _, flag := range flagName.FindAllStringSubmatch(line, -1) {
				assert.NotNil(t, command.Flags().Lookup(flag[1]), "%s: the command has no --%s", position, flag[1])
			}
		}
	}
	assert.Greater(t, commands, 20)
}
