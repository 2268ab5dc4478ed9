package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// takeAsBuilt checks that a project with the build as its target accepts the build's output through --built, and
// returns that command.
func takeAsBuilt(t *testing.T, build command, out string) command {
	t.Helper()
	text := fmt.Sprintf("[targets.one]\nbuild = %q\n", strings.TrimPrefix(build.args[1], "build-"))
	for args := build.args[2:]; len(args) > 0; args = args[1:] {
		key, value := strings.TrimPrefix(args[0], "--"), "true"
		if len(args) > 1 && !strings.HasPrefix(args[1], "--") {
			value, args = args[1], args[1:]
			if _, err := strconv.Atoi(value); err != nil {
				value = strconv.Quote(value)
			}
		}
		text += key + " = " + value + "\n"
	}
	dir := testkit.Write(t, t.TempDir(), map[string]string{"kiln.toml": text})
	require.NoError(t, os.Symlink(out, filepath.Join(dir, "one")))
	take := kiln("build", "--built", ".", "-o", t.TempDir()).in(dir)
	assert.Contains(t, take.run(t), "built earlier")
	return take
}

func TestOutputFromOtherSourceFilesIsNotTakenAsBuilt(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	build := kiln("build-ggml", "--source", source)
	tree, _ := build.build(t)
	take := takeAsBuilt(t, build, tree)

	testkit.Write(t, source, map[string]string{".env": "no build reads this"})
	assert.Contains(t, take.run(t), "built earlier")
	appendTo(t, source, "src/ggml.c", "// edited")
	assert.Contains(t, take.fail(t), "one was built with other files in the source of ggml")
	require.NoError(t, os.RemoveAll(source))
	assert.Contains(t, take.fail(t), source+" is missing")
}
