package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func TestDaggerShowsEachStepByNameAndLittleElse(t *testing.T) {
	call := daggerCall(t, repo, "build-llama", "--source", smallLlama(t)).with("NO_COLOR=1")
	call.build(t)
	_, log := call.build(t)
	for _, name := range []string{"'llama source'", "ggml", "llama", "tree"} {
		assert.Contains(t, log, "kiln step "+name+"\n")
	}
	assert.Less(t, strings.Count(log, "\n"), 100)
}

func TestDaggerShowsDefaultsAndTakesSGLangsProfile(t *testing.T) {
	assert.Contains(t, daggerCall(t, repo, "build-llama", "--help").run(t), `(default "Release")`)
	log := daggerCall(t, repo, "build-sglang", "--sglang-profile", "tpu").fail(t)
	assert.Contains(t, log, `--sglang-profile: unknown value "tpu"`)
}

func TestDaggerWritesATreeOverAnEarlierTree(t *testing.T) {
	out, build := filepath.Join(t.TempDir(), "out"), daggerCall(t, repo, "build-llama", "--source", smallLlama(t))
	build.withArgs("--shared", "-o", out).run(t)
	build.withArgs("-o", out).run(t)
	exe := consumer{tree: out}.viaPkgConfig(t, testdata("consumers", "llama.c"), "llama")
	assert.Contains(t, cmd(exe).run(t), "square 9", "it runs without the old shared libraries")

	build.withArgs("export", "--path", out, "--wipe").run(t)
	kiln("verify", out).run(t)
}

func TestDaggerLeavesSecretsOutOfTheSourceThatItReproduces(t *testing.T) {
	daggerCall(t, repo)
	source := testkit.Write(t, overlay(t, "ggml-small"), map[string]string{".env": "TOKEN=s3cret"})
	tree, _ := kiln("build-ggml", "--source", source).build(t)
	log := daggerCall(t, repo, "reproduce", "--manifest", filepath.Join(tree, manifest.Path), "--source", source).
		with("NO_COLOR=1").run(t)
	assert.Regexp(t, `(?s)exclude: .*\*\*/\.env.*identical`, log)
}

func TestDaggerToolchainRunsTheREADMEsLinkCommand(t *testing.T) {
	daggerCall(t, repo)
	link := regexp.MustCompile(`(?m)^cc app\.c .*`).FindString(testkit.Read(t, repo, "README.md"))
	require.NotEmpty(t, link)
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	app := testkit.Write(t, t.TempDir(), map[string]string{
		"app.c":    testkit.Read(t, repo, "examples", "app", "hello", "hello.c"),
		"Makefile": "all:\n\t" + strings.ReplaceAll(link, "$", "$$") + "\n\t./a.out\n",
	})
	assert.Contains(t, daggerCall(t, repo, "toolchain",
		"with-directory", "--path", "/app", "--source", app, "with-directory", "--path", "/app/out", "--source", tree,
		"with-exec", "--args", "make,-C,/app", "stdout").run(t), "backends of ggml: 1")
}

func TestDaggerReproducesATreeOnlyIfItsFilesAreIntact(t *testing.T) {
	daggerCall(t, repo)
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	again := daggerCall(t, repo, "reproduce", "--tree", tree, "--source", smallGGML())
	assert.Contains(t, again.run(t), manifest.Identical)
	appendTo(t, tree, "include/ggml.h", "// edited")
	assert.Contains(t, again.fail(t), "include/ggml.h differs")
}
