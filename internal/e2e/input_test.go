package e2e

import (
	"archive/zip"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestMistakesInFlagsGetTheirRemedy(t *testing.T) {
	t.Parallel()
	const login = "https://me:s3cret@git.invalid/a/b"
	for args, want := range map[string]string{
		"--cuda=false --backends cuda":          "--cuda: it is false, and --backends turns cuda on",
		"-DFOO=1":                               `write --cmake-args "-DFOO=1"`,
		"--ref https://git.invalid/a/b/pull/12": "give pull/12/head",
		"--ref " + login:                        "https://***@git.invalid",
		"--jobs " + login:                       "https://***@git.invalid",
		login:                                   "https://***@git.invalid",
	} {
		log := kiln(append([]string{"build-llama", "--dry-run"}, strings.Fields(args)...)...).fail(t)
		assert.Contains(t, log, want)
		assert.NotContains(t, log, "s3cret")
	}
}

func TestRemediesNameOnlyTheCommandsOwnFlags(t *testing.T) {
	t.Parallel()
	const options = "-DBUILD_SHARED_LIBS=ON -DCMAKE_CUDA_ARCHITECTURES=86 -DCMAKE_C_COMPILER=cc -DGGML_AVX2=ON " +
		"-DCMAKE_OSX_DEPLOYMENT_TARGET=14 -DCMAKE_INSTALL_PREFIX=/a -DLLAMA_OPENSSL=ON -DGPU_TARGETS=gfx90a"
	for _, build := range []string{"build-pytorch", "build-libtorch", "build-sglang", "build-rocshmem", "build-ggml"} {
		help, log := kiln(build, "--help").run(t), kiln(build, "--dry-run", "--cmake-args", options).fail(t)
		remedies := regexp.MustCompile(`itself: use (-[\w-]+)`).FindAllStringSubmatch(log, -1)
		require.NotEmpty(t, remedies, log)
		for _, remedy := range remedies {
			assert.Regexp(t, ` `+remedy[1]+`[ ,]`, help, build)
		}
	}
}

func TestHeavyEveryCMakeArgumentCountsAndAnUnusedOneIsNamed(t *testing.T) {
	t.Parallel()
	args := []string{"-DWHISPER_X=1", "-DGGML_CUDA_FAA=OFF", "-DGGML_CUDA_FA=OFF"}
	tree, log := kiln("build-llama", "--source", llamaOnRealGGML(t),
		"--cmake-args", args[0], "--cmake-args", args[1]+" "+args[2]).build(t)
	assert.Equal(t, args, readManifest(t, tree).Request.CMakeArgs)
	assert.Contains(t, log, "\nunused   WHISPER_X, GGML_CUDA_FAA in --cmake-args")
}

func TestFilesLeftOutOfASourceCopyAreNamed(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := testkit.Write(t, smallLlama(t), map[string]string{
		"ggml/CMakeCache.txt": "", "caf\xe9/notes": "", "vocab.inc": "version https://git-lfs.invalid/spec/v1\n",
	})
	build := kiln("build-llama", "--source", source, "-o", t.TempDir())
	assert.Contains(t, finalError(t, build.fail(t)), `leaves out "ggml", which contains CMakeCache.txt`)

	require.NoError(t, os.Remove(filepath.Join(source, "ggml", "CMakeCache.txt")))
	assert.Regexp(t, `"vocab.inc" is only a Git LFS pointer.*\n.*leaves out "caf\\xe9"`, build.run(t))

	require.NoError(t, os.RemoveAll(filepath.Join(source, "ggml")))
	require.NoError(t, os.Symlink(smallGGML(), filepath.Join(source, "ggml")))
	assert.Contains(t, finalError(t, build.fail(t)), `leaves out "ggml", which is a link`)
}

func TestShortHashAndTagObjectAreRecordedAsTheCommit(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	commit := testkit.Commit(t, source)
	testkit.Git(t, source, "tag", "--annotate", "--message=release", "v1")
	for _, ref := range []string{commit[:8], testkit.Git(t, source, "rev-parse", "v1")} {
		tree, _ := kiln("build-ggml", "--repo", source, "--ref", ref).build(t)
		assert.Equal(t, commit, readManifest(t, tree).Sources[0].Commit)
	}
}

func TestKilledRefLookupLeavesNoCredentialsOnDisk(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	s, temp := newSandbox(t), t.TempDir()
	var once sync.Once
	asked := make(chan struct{})
	server := testkit.ServeGit(t, t.TempDir(), nil, func(w http.ResponseWriter, r *http.Request) bool {
		if testkit.Login("ci", "s3cret")(w, r) {
			once.Do(func() { close(asked) })
			<-r.Context().Done()
		}
		return false
	})
	address := withToken(server.URL, "s3cret") + "/ggml.git"
	build := s.build("--repo", address, "--ref", "main").with("TMPDIR=" + temp).start(t)
	select {
	case <-asked:
	case <-build.ended:
		require.Fail(t, "git did not log in", build.log(t))
	}
	build.stop(t, syscall.SIGKILL, true)
	require.NoError(t, os.Remove(s.cache.Packages()))
	for _, dir := range []string{temp, string(s.cache)} {
		for _, name := range testkit.List(t, dir) {
			assert.NotContains(t, testkit.Read(t, dir, name), "s3cret", name)
		}
	}
}

// wheelWithZeros writes a small torch wheel in which the named file unpacks to size bytes.
func wheelWithZeros(t *testing.T, name string, size int64) string {
	t.Helper()
	small, err := zip.OpenReader(testkit.Wheel(t, t.TempDir(), "torch", "1.0", "", nil))
	require.NoError(t, err)
	defer small.Close()
	out, err := os.Create(filepath.Join(t.TempDir(), "torch-1.0-py3-none-any.whl"))
	require.NoError(t, err)
	defer out.Close()
	w := zip.NewWriter(out)
	for _, entry := range small.File {
		require.NoError(t, w.Copy(entry))
	}
	entry, err := w.Create(name)
	require.NoError(t, err)
	zeros, err := os.Open("/dev/zero")
	require.NoError(t, err)
	defer zeros.Close()
	_, err = io.CopyN(entry, zeros, size)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Name()
}

func TestLargeWheelIsRefusedOrCanBeStopped(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	log := s.kiln("build-libtorch", "--wheel", wheelWithZeros(t, "torch/version.py", 2<<20), "-o", s.out).fail(t)
	assert.Contains(t, log, `"torch/version.py" has 2.0 MiB, over the limit of 1.0 MiB`)

	large := wheelWithZeros(t, "torch/lib/data", 300<<20)
	build := s.kiln("build-libtorch", "--wheel", large, "-o", s.out).start(t)
	build.await(t, func() bool { return len(glob(t, s.cache.WorkRoot(), "*/build/repack/wheel/torch/lib/data")) > 0 })
	build.stop(t, syscall.SIGTERM, false)
	assert.Equal(t, 130, build.ProcessState.ExitCode(), build.log(t))
	assert.NoDirExists(t, s.out)
}

func TestManifestOfEmptyObjectsIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	text := `{"format": 1, "sources": [` + strings.Repeat("{},", 10_000_000) + "{}]}"
	path := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"manifest.json": text}), "manifest.json")
	log := cmd("sh", "-c", `ulimit -d 400000 && exec "$0" reproduce "$1"`, program, path).fail(t)
	assert.Contains(t, log, "the limit for a manifest")
}
