package tree

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestQuotedTextComesBackFromPkgConfigAndCMake(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs CMake and pkg-config")
	}
	dir := t.TempDir()
	testkit.Property(t, func(rt *rapid.T) {
		text := "A=" + rapid.StringMatching(`([ -~]|\$\{x\}){0,8}`).Draw(rt, "text") + "."
		testkit.Write(t, dir, map[string]string{
			"x.pc": "Name: x\nDescription: x\nVersion: 1\nCflags: -D" + quotePkgConfig(text) + "\n",
			"x.cmake": `set(list "` + quoteCMake(text) + `")` +
				"\nforeach(item IN LISTS list)\nmessage(\"${item}\")\nendforeach()\n",
		})
		out, err := exec.Command("pkg-config", "--cflags", filepath.Join(dir, "x.pc")).Output()
		require.NoError(rt, err)
		words, err := shellquote.Split(string(out))
		require.NoError(rt, err)
		assert.Equal(rt, []string{"-D" + text}, words)

		out, err = exec.Command("cmake", "-P", filepath.Join(dir, "x.cmake")).CombinedOutput()
		require.NoError(rt, err)
		assert.Equal(rt, text+"\n", string(out))
	})
}

func TestLinkNamesKeepOrderAndLastMention(t *testing.T) {
	assert.Equal(t, []string{"llama", "ggml-cpu", "ggml-base", "stdc++", "cuda"}, new(Selection).linkNames([]string{
		"/b/libllama.a", "/b/libggml-base.so.1.1.1", "/b/libggml-cpu.a", "-lggml-base", "/b/info.cpp.o",
		"-lstdc++", "-lcudadevrt", "/t/stubs/libcuda.so",
	}))
}

func TestLinkNameDropsDirectoryAndVersion(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z][a-z0-9+_-]{0,8}`).Draw(t, "name")
		version := rapid.StringMatching(`(\.\d{1,2}){0,3}`).Draw(t, "version")
		for _, file := range []string{".a", ".tbd", ".so" + version, version + ".dylib"} {
			assert.Equal(t, name, linkName("/a/b.c/lib"+name+file))
		}
	})
}

func TestAssembleRefusesToOverwrite(t *testing.T) {
	part := func(title string) string {
		return testkit.Write(t, t.TempDir(), map[string]string{
			"part.json": `{"title": "` + title + `"}`, "tree/lib/libcommon.a": title,
		})
	}
	_, err := Assemble(t.TempDir(), []string{part("one"), part("two")})
	assert.ErrorContains(t, err, "both one and two have a file lib/libcommon.a")
}
