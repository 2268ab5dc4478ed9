package patch

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

// form is a way to save the changes from the directory a to the checkout b, where the command runs.
type form struct {
	command string
	// mayRefuse says that the form cannot hold every change. isPlain says that it has no modes, links or empty files.
	mayRefuse, isPlain bool
	// isUseless says that the form is refused for nearly every change.
	isUseless bool
}

const staged = "git diff HEAD --submodule=diff --binary "

var forms = []form{
	{command: staged},
	{command: staged + "-C -C"},
	{command: staged + "--no-renames -U1"},
	{command: staged + "-U0"},
	{command: staged + "-B -M -D", mayRefuse: true},
	{command: staged + "--no-prefix", mayRefuse: true},
	{command: "git -c diff.mnemonicPrefix=true -c core.quotePath=false diff HEAD --submodule=diff --binary"},
	{command: "git diff HEAD", mayRefuse: true},
	{command: "git diff HEAD --submodule=log", mayRefuse: true},
	{command: "git diff HEAD --submodule=diff --word-diff", mayRefuse: true, isUseless: true},
	{command: "git format-patch --stdout --submodule=diff start"},
	{command: "git log -p --reverse --stat --binary --submodule=diff start.."},
	{command: "cd ../bare && git diff --no-index --binary a b", mayRefuse: true},
	{command: "cd ../bare && diff -ruN a b", mayRefuse: true, isPlain: true},
	{command: "cd ../bare && diff -ru a b", mayRefuse: true, isPlain: true},
	{command: "cd ../bare && diff -rN -U0 a b", mayRefuse: true, isUseless: true, isPlain: true},
	{command: "cd ../bare && diff -rNc a b", mayRefuse: true, isUseless: true, isPlain: true},
	{command: "cd ../bare && diff -ruN $PWD/a $PWD/b", mayRefuse: true, isPlain: true},
}

// shell ignores the exit status, because diff's is 1 for any difference.
func shell(dir, script string) string {
	command := exec.Command("sh", "-c", script)
	command.Dir = dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a",
		"EMAIL=a@example.invalid", "TZ=America/New_York",
	}
	out, _ := command.Output()
	return string(out)
}

// state describes the files of a checkout.
func state(t require.TestingT, dir string) map[string]file {
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	found := map[string]file{}
	require.NoError(t, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			found[name], err = (&applier{root: root}).read(name)
		}
		return err
	}))
	return found
}

func writeState(t require.TestingT, dir string, all map[string]file) string {
	require.NoError(t, os.MkdirAll(dir, 0o755))
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	for name := range state(t, dir) {
		require.NoError(t, root.Remove(name))
	}
	for name, f := range all {
		require.NoError(t, (&applier{root: root}).create(name, f))
	}
	return dir
}

var (
	someNames = []string{"top", "src/a.c", "src/a b.c", "src/ü\".c", "include/new/x.h", "ggml/src/a.c", "ggml/b"}
	// Few different lines, some of which look like parts of a patch.
	someLines = rapid.SliceOfN(rapid.SampledFrom([]string{
		"a\n", "b\n", "c\n", "\n", "- \n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "crlf\r\n", "\xe4\n",
	}), 1, 12)
)

func changeRandomly(t *rapid.T, all map[string]file, isPlain bool) {
	name, other := rapid.SampledFrom(someNames).Draw(t, "name"), rapid.SampledFrom(someNames).Draw(t, "other")
	f, exists := all[name]
	kinds := []string{"edit", "edit", "edit", "delete", "rename", "copy", "last newline", "binary", "mode", "link",
		"empty"}
	if isPlain {
		kinds = kinds[:8]
	}
	switch kind := rapid.SampledFrom(kinds).Draw(t, "kind"); {
	case !exists || f.mode == fs.ModeSymlink:
		all[name] = file{strings.Join(someLines.Draw(t, "new"), ""), 0o644}
	case kind == "edit":
		lines := slices.Collect(strings.Lines(f.content))
		start := rapid.IntRange(0, len(lines)).Draw(t, "start")
		end := rapid.IntRange(start, min(start+2, len(lines))).Draw(t, "end")
		all[name] = file{strings.Join(slices.Replace(lines, start, end, someLines.Draw(t, "lines")[0]), ""), f.mode}
	case kind == "delete" || kind == "rename" || kind == "copy":
		if kind != "copy" {
			delete(all, name)
		}
		if kind != "delete" {
			all[other] = f
		}
	default:
		all[name] = map[string]file{
			"last newline": {f.content + "end", f.mode}, "binary": {f.content + "\x00", f.mode},
			"mode": {f.content, 0o755}, "link": {"target", fs.ModeSymlink}, "empty": {"", f.mode},
		}[kind]
	}
}

func TestEveryFormOfAPatchGivesTheChangedCheckoutOrIsRefused(t *testing.T) {
	top := t.TempDir()
	applied := map[string]int{}
	testkit.Property(t, func(r *rapid.T) {
		require.NoError(r, os.RemoveAll(top))
		isPlain := rapid.Bool().Draw(r, "plain")
		before := map[string]file{"ggml/README": {"a submodule\n", 0o644}}
		for i, name := range someNames[:rapid.IntRange(1, len(someNames)).Draw(r, "files")] {
			before[name] = file{fmt.Sprintln(i) + strings.Join(someLines.Draw(r, "content"), ""), 0o644}
		}
		const commit = "(cd ggml && git init -q && git add -A && git commit -qm change); " +
			"git init -q && git add -A && git commit -qm change -m '- a list' -m 'Only in spring: flowers'"
		checkout := writeState(r, filepath.Join(top, "b"), before)
		shell(checkout, commit+" && git tag start")
		after := state(r, checkout)
		for range rapid.IntRange(1, 2).Draw(r, "commits") {
			for range rapid.IntRange(1, 3).Draw(r, "changes") {
				changeRandomly(r, after, isPlain)
			}
			shell(writeState(r, checkout, after), commit)
		}
		shell(checkout, "git branch changed && git reset -q --soft start")
		writeState(r, filepath.Join(top, "bare", "a"), before)
		writeState(r, filepath.Join(top, "bare", "b"), after)
		if assert.ObjectsAreEqual(before, after) {
			return
		}
		for _, f := range forms {
			if f.isPlain && !isPlain {
				continue
			}
			text := shell(checkout, strings.NewReplacer(" start..", " start..changed", " start", " start..changed").
				Replace(f.command))
			dir := filepath.Join(top, "copy")
			require.NoError(r, os.RemoveAll(dir))
			p, err := Read("fix.patch", strings.NewReader(text))
			if err == nil {
				_, err = p.Apply(t.Context(), writeState(r, dir, before))
			}
			if err != nil && (f.mayRefuse || lacksBinaryContent(text)) {
				continue
			}
			require.NoError(r, err, "%s\n%s", f.command, text)
			require.Equal(r, after, state(r, dir), "%s\n%s", f.command, text)
			applied[f.command]++
		}
	})
	for _, f := range forms {
		if !f.isUseless {
			assert.Positive(t, applied[f.command], f.command)
		}
	}
}

// lacksBinaryContent is true for a binary file in a submodule, to which git does not pass --binary.
func lacksBinaryContent(text string) bool { return strings.Contains(text, "\nBinary files ") }

func FuzzPatch(f *testing.F) {
	f.Add("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-1\n+one\n 2\n")
	f.Add("diff --git a/f b/d/g\nold mode 100644\nnew mode 100755\nrename from f\nrename to d/g\n")
	f.Add("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n\\ No newline\n" +
		"From: a\n--- /dev/null\n+++ b/l/outside\n@@ -0,0 +1 @@\n+x\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Read("fix.patch", strings.NewReader(text))
		if err != nil {
			return
		}
		top := testkit.Write(t, t.TempDir(), map[string]string{"source/f": "1\n2\n"})
		changed, err := p.Apply(t.Context(), filepath.Join(top, "source"))
		assert.Equal(t, err == nil, len(changed) > 0)
		entries, err := os.ReadDir(top)
		require.NoError(t, err)
		assert.Len(t, entries, 1, "nothing is written outside the source")
		assert.True(t, files.Exists(os.DirFS(top), "source"))
	})
}
