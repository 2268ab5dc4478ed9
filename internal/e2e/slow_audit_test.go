//go:build slow

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/output/manifest"
)

func TestEveryKindOfOutputIsIdenticalFromTwoColdBuilds(t *testing.T) {
	b := newTwoBuilders(t)
	for name, args := range map[string][]string{
		"arm64":         {smallLlama(t), "build-llama", "--platform", "linux/arm64", "--programs", "llama-cli"},
		"macOS, static": {smallLlama(t), "build-llama", "--platform", "darwin/arm64", "--programs", "llama-cli"},
		"macOS, shared": {
			smallLlama(t), "build-llama", "--platform", "darwin/arm64", "--programs", "llama-cli", "--shared",
		},
		"wheel for Linux": {pytorchSource(t, "setuptools"), "build-pytorch"},
		"wheel for macOS": {pytorchSource(t, "setuptools"), "build-pytorch", "--platform", "darwin/arm64"},
		"libtorch":        {pytorchSource(t, "scikit-build"), "build-libtorch"},
		"SGLang":          {sglangSource(t, "old"), "build-sglang"},
	} {
		t.Run(name, func(t *testing.T) { b.checkIdentical(t, args[0], args[1:]...) })
	}
}

func TestOptimizedGGMLIsIdenticalFromTwoColdBuilds(t *testing.T) {
	newTwoBuilders(t).checkIdentical(t, realGGML(t, "1.1.1"), "build-ggml")
}

func TestROCmIsIdenticalFromTwoColdBuilds(t *testing.T) {
	var manifests []manifest.Manifest
	for _, name := range []string{"", "with-a-longer-name-"} {
		cacheEnv, _ := newCache(t, name)
		build := kiln("build-llama", "--source", smallLlama(t), "--rocm", "--gpu-archs", "gfx942",
			"--toolchain", "system")
		tree, log := onROCm(t, build).with(cacheEnv).build(t)
		assert.Contains(t, log, "HIP 0/1")
		manifests = append(manifests, readManifest(t, tree))
	}
	assert.Empty(t, manifest.Differences(manifests[0].Files, manifests[1].Files))
}

func TestAuditOfATwoGigabyteArchiveStreams(t *testing.T) {
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	object := filepath.Join(t.TempDir(), "large.o")
	cmd("sh", "-c", `printf '.text\n.fill 1<<24, 1, 0x90\n.data\n.zero 1<<29\n' | as -o "$0"`, object).run(t)
	archive, err := os.Create(filepath.Join(tree, "lib", "liblarge.a"))
	require.NoError(t, err)
	fmt.Fprint(archive, "!<arch>\n")
	for range 4 {
		in, err := os.Open(object)
		require.NoError(t, err)
		info, err := in.Stat()
		require.NoError(t, err)
		fmt.Fprintf(archive, "%-48s%-10d`\n", "large.o/", info.Size())
		_, err = io.Copy(archive, in)
		require.NoError(t, err)
		require.NoError(t, in.Close())
	}
	require.NoError(t, archive.Close())
	require.NoError(t, readManifest(t, tree).Write(tree))

	// Run kiln through a shell, because a process inherits the peak memory usage of the process that cloned it.
	process := cmd("sh", "-c", `"$@"; exit`, "sh", program, "verify", tree).exec(t)
	out, err := process.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Regexp(t, `size +2\d\d\d\.\d MB`, string(out))
	peak := process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	t.Logf("at most %d MB, in %v of CPU time", peak/1e6, process.ProcessState.UserTime())
	assert.Less(t, peak, int64(300e6))
}

func TestDaggerVerifiesAndReproducesTheCommandLinesOutput(t *testing.T) {
	daggerCall(t, repo)
	source := smallLlama(t)
	tree, _ := kiln("build-llama", "--source", source, "--shared", "--cmake-args", "-DNOTE=1").build(t)
	report := daggerCall(t, repo, "verify", "--tree", tree, "--run", "--as-json").run(t)
	assert.Regexp(t, `"name": "consumer",\s+"status": "passed"`, report)

	reproduce := daggerCall(t, repo, "reproduce", "--manifest", filepath.Join(tree, manifest.Path), "--source", source)
	assert.Regexp(t, `(?s)pass on -DNOTE=1.*add --yes`, reproduce.fail(t))
	assert.Regexp(t, `(?s)runs on +linux/amd64.*\nidentical\n`, reproduce.withArgs("--yes").run(t))

	appendTo(t, tree, "include/llama.h", "")
	assert.Contains(t, daggerCall(t, repo, "verify", "--tree", tree).fail(t), "include/llama.h differs")
}
