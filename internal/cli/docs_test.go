package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/run/container"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	codeSpan     = regexp.MustCompile("`([^`]+)`")
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
)

// pages returns the text of each page of the manual, by its path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	texts := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CHANGELOG.md") {
		texts[path] = testkit.Read(t, path)
	}
	return texts
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	texts := pages(t)
	for page, text := range texts {
		for _, link := range relativeLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err, page)
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(texts[target], ""), -1) {
				words := notInAnchor.ReplaceAllString(strings.ToLower(title[1]), "")
				anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
			}
			assert.True(t, slices.Contains(anchors, link[2]), "%s: %s has no heading #%s", page, target, link[2])
		}
		if name, isDoc := strings.CutPrefix(page, "../../docs/"); isDoc {
			assert.Contains(t, texts["../../README.md"], "](docs/"+name+") |", "the README lists every page")
		}
	}
}

// snippets lists a page's code spans, and the lines of its shell and YAML blocks.
func snippets(text string) []string {
	var found []string
	for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		if slices.Contains([]string{"sh", "console", "yaml"}, block[1]) {
			found = append(found, strings.Split(block[2], "\n")...)
		}
	}
	for _, span := range codeSpan.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		found = append(found, span[1])
	}
	return found
}

var (
	// A workflow's list of targets has the command after the target's name.
	cliCall    = regexp.MustCompile(`(?:^|\$ |\$\()kiln ([^#)'"]*)|(?:^|: )(build-[a-z-]+ [^#)'"]*)`)
	daggerCall = regexp.MustCompile(`dagger (?:-i )?call ((?:--\S+ \S+ )*)([^#)'"]*)`)
	// chainedCall starts the calls of Dagger's own functions on a result.
	chainedCall = regexp.MustCompile(` (export --path|publish|terminal|-o )`)
)

// flagsOfOthers are the flags of Dagger, compilers and other programs that the docs name by themselves.
var flagsOfOthers = []string{
	"progress", "whole-archive", "define-variable", "binary", "no-deps", "compress-mode", "offload-new-driver",
}

func flagsIn(text string) []string {
	var names []string
	for _, match := range flagName.FindAllStringSubmatch(text, -1) {
		if !strings.HasSuffix(match[1], "-") { // a prefix, such as --llama-
			names = append(names, match[1])
		}
	}
	return names
}

func TestEveryCommandAndFlagInTheDocsExists(t *testing.T) {
	root := rootCommand()
	root.InitDefaultVersionFlag()
	visitCommands(root, func(*cobra.Command) {})
	known := slices.Concat(flagsOfOthers, knownFlags(t))
	calls := 0
	for page, text := range pages(t) {
		for _, snippet := range snippets(text) {
			onCLI, onDagger := cliCall.FindStringSubmatch(snippet), daggerCall.FindStringSubmatch(snippet)
			switch {
			case onDagger != nil:
				calls++
				assert.Subset(t, known, flagsIn(onDagger[1]), page)
				checkDaggerCall(t, page, chainedCall.Split(onDagger[2], 2)[0])
			case onCLI != nil:
				calls++
				checkCommandLine(t, root, page, onCLI[1]+onCLI[2])
			case strings.HasPrefix(snippet, "--"):
				for _, name := range flagsIn(snippet) {
					assert.True(t, slices.Contains(known, name), "%s: no command has --%s", page, name)
				}
			}
		}
	}
	assert.Greater(t, calls, 100)
}

func checkCommandLine(t *testing.T, root *cobra.Command, page, line string) {
	t.Helper()
	line, _, _ = strings.Cut(strings.TrimSuffix(line, "..."), " -- ")
	command, rest, err := root.Find(strings.Fields(line))
	require.NoError(t, err, page)
	isUnknown := command.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-")
	assert.False(t, isUnknown, "%s: there is no kiln %s", page, line)
	for _, name := range flagsIn(line) {
		assert.NotNil(t, command.Flags().Lookup(name), "%s: kiln %s: unknown flag --%s", page, line, name)
	}
}

func checkDaggerCall(t *testing.T, page, line string) {
	t.Helper()
	if slices.Contains([]string{"...", "cache ..."}, line) {
		return
	}
	for _, function := range container.Functions {
		if !strings.HasPrefix(line+" ", cmp.Or(function.DaggerName, function.Name)+" ") {
			continue
		}
		var parameters []string
		for _, option := range function.Options {
			if !option.CommandLineOnly {
				parameters = append(parameters, option.DaggerName())
			}
		}
		assert.Subset(t, parameters, flagsIn(line), "%s: dagger call %s", page, line)
		return
	}
	assert.Fail(t, "unknown function", "%s: dagger call %s", page, line)
}
