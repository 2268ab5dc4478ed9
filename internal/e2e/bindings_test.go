package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// consoleBlock holds the commands that a page shows, and the output of the last command.
type consoleBlock struct {
	commands []string
	output   string
}

// exampleBlock matches a link to an example, and the console block after the link.
var exampleBlock = regexp.MustCompile("(?s)\\]\\(\\.\\./examples/bindings/(\\w+)\\).*?```console\n(.*?)```")

// consoleBlocks returns the page's console blocks, by the name of the example's directory.
func consoleBlocks(t testing.TB, page string) map[string]consoleBlock {
	t.Helper()
	blocks := map[string]consoleBlock{}
	for _, match := range exampleBlock.FindAllStringSubmatch(page, -1) {
		var block consoleBlock
		for line := range strings.Lines(match[2]) {
			text, isCommand := strings.CutPrefix(line, "$ ")
			if isCommand {
				block.commands = append(block.commands, text)
			} else {
				block.output += line
			}
		}
		require.NotEmpty(t, block.commands, match[1])
		require.NotEmpty(t, block.output, match[1])
		blocks[match[1]] = block
	}
	require.Len(t, blocks, strings.Count(page, "```console"), "each console block needs a link to its own example")
	return blocks
}

// script returns a shell script that runs every command, and writes the output of the last command to $RESULT.
func (b consoleBlock) script() string {
	last := len(b.commands) - 1
	return strings.Join(b.commands[:last], "") + `exec >"$RESULT"` + "\n" + b.commands[last]
}

func TestHeavyBindingExamplesRunAsThePageShows(t *testing.T) {
	t.Parallel()
	page, examples := testkit.Read(t, repo, "docs", "linking.md"), filepath.Join(repo, "examples", "bindings")
	blocks := consoleBlocks(t, page)
	entries, err := os.ReadDir(examples)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	require.Equal(t, names, slices.Sorted(maps.Keys(blocks)), "the page must show every example")

	build := kiln("build-ggml", "--source", realGGML(t, "1.1.1"))
	require.Contains(t, page, "\nkiln build-ggml -o out\n")
	static, _ := build.build(t)
	require.Contains(t, page, "\nkiln build-ggml --single-library engine -o out\n")
	single, _ := build.withArgs("--single-library", "engine", unoptimized).build(t)

	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := static
			if name == "python" {
				tree = single
			}
			project, result := filepath.Join(t.TempDir(), "my project"), filepath.Join(t.TempDir(), "result")
			require.NoError(t, os.CopyFS(project, os.DirFS(filepath.Join(examples, name))))
			cmd("sh", "-exc", blocks[name].script()).
				with("TREE="+tree, "RESULT="+result, "GOPROXY=off", "CARGO_NET_OFFLINE=true").
				in(project).
				run(t)
			assert.Equal(t, blocks[name].output, testkit.Read(t, result))
		})
	}
}
