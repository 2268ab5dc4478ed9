package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

var (
	tutorialCommand = regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)")
	tutorialFile    = regexp.MustCompile("(?s)Save this as `(\\S+)`:\n\n```\\w+\n(.*?)```")
)

// followTutorial runs each command of the tutorial, and compares any output that the page shows.
func followTutorial(t *testing.T, ggml string) {
	t.Helper()
	page := testkit.Read(t, repo, "docs", "tutorial.md")
	b := newBinding(t, ggml)
	b.dir = t.TempDir()
	for _, file := range tutorialFile.FindAllStringSubmatch(page, -1) {
		testkit.Write(t, b.dir, map[string]string{file[1]: file[2]})
	}
	path := []string{filepath.Dir(program), filepath.Join(installLocked(t, "python3.12"), "bin"), os.Getenv("PATH")}
	shell := b.kiln().with("PATH="+strings.Join(path, ":"), "LC_ALL=C")
	commands := tutorialCommand.FindAllStringSubmatch(page, -1)
	require.Len(t, commands, strings.Count(page, "\n$ "))
	var output string
	for _, match := range commands {
		shell.args = []string{"sh", "-c", match[1]}
		output = shell.run(t)
		if match[2] != "" {
			assert.Equal(t, match[2], output, match[1])
		}
	}
	assert.Equal(t, "backends: 1\n", output)
}

func TestHeavyTutorialRunsAsWritten(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	followTutorial(t, smallGGML())
}
