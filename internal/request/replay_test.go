package request

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
)

var someCommit = strings.Repeat("a", 40)

// recorded returns the manifest that a build of those options would write, but for its files.
func recorded(t *testing.T, o Options) (*Request, manifest.Manifest) {
	t.Helper()
	r, problems := Validate(o)
	require.Empty(t, problems)
	m := manifest.Manifest{Request: r.Request, Toolchain: manifest.Toolchain{Name: r.Toolchain.Name}}
	if own, known := images.Find(r.Toolchain.Name); known {
		m.Toolchain.Lock = new(own.Lock())
	}
	for _, s := range r.Sources {
		m.Sources = append(m.Sources, source.Origin{Name: s.Recipe.Title, Repo: s.Repo, Ref: s.Ref, Commit: someCommit})
	}
	text, err := json.Marshal(m)
	require.NoError(t, err)
	m = manifest.Manifest{}
	require.NoError(t, json.Unmarshal(text, &m))
	return r, m
}

func TestEveryKindOfRequestComesBackFromItsManifest(t *testing.T) {
	sdk := map[string]SourceOptions{stage.MacOSSDK: {Dir: anyFile}}
	for _, o := range []Options{
		{Command: "build-ggml", CPU: "all", Backends: []string{"vulkan,blas"}, BLASVendor: "Intel10_64_dyn", NoOpenMP: true, Waive: []string{"cpu"}},
		{Command: "build-llama", CUDA: true, CUDAVersion: "13", CUDAOptions: []string{"force-mmq"}, Programs: []string{"llama-cli"}, CUDARuntime: "pip", OpenSSL: true},
		{Command: Stack, Engines: []string{"whisper,sd"}, WebM: true, Platform: "linux/arm64", CMakeArgs: `-DA="b c" -Wno-dev`},
		{Command: "build-whisper", Platform: "darwin/arm64", Sources: sdk, Backends: []string{"cpu"}, MacOSVersion: "12"},
		{Command: "build-llama", ROCm: true, GPUArchs: []string{"gfx942"}, Toolchain: System, Server: true},
		{Command: ROCSHMEM, MPI: "/opt/mpi"},
		{Command: SGLang, CXXFlags: "-march=znver4 -DA='b c'"},
		{Command: SGLang, CUDA: true, CUDAVersion: "12", FromSource: true, NVCCThreads: 4},
		{Command: SGLang, CUDA: true, Version: "0.5.1", IndexURL: "https://example.invalid/simple"},
		{Command: SGLang, ROCm: true, FromSource: true},
		{Command: PyTorch, Pythons: []string{"all"}, Version: "2.9.0", BuildNumber: 2, PackageName: "a-b", Platform: "darwin/arm64"},
		{Command: Libtorch, BuildNumber: 2, Sources: map[string]SourceOptions{"pytorch": {Ref: "main"}}},
	} {
		want, m := recorded(t, o)
		given := Options{MPI: o.MPI}
		if o.Sources[stage.MacOSSDK].Dir != nil {
			given.Sources = sdk
		}
		got, problems := Replay(m, given)
		require.Empty(t, problems, "%+v", o)
		wantText, _ := json.Marshal([]any{want.Request, want.Toolchain})
		gotText, _ := json.Marshal([]any{got.Request, got.Toolchain})
		assert.JSONEq(t, string(wantText), string(gotText))
		_, trusts := got.Disclose()
		assert.True(t, trusts)
	}
}

func TestKilnsOwnLockInTheFirstFormatNeedsNoTrust(t *testing.T) {
	_, m := recorded(t, Options{Command: "build-llama"})
	lock := m.Toolchain.Lock
	lock.Format = 1
	for i := range lock.Packages {
		lock.Packages[i].Subdir, lock.Packages[i].Extension = "", ""
	}
	r, problems := Replay(m, Options{})
	require.Empty(t, problems)
	require.Empty(t, r.Toolchain.Recorded)

	lock.Packages[0].SHA256 = strings.Repeat("0", 64)
	r, problems = Replay(m, Options{})
	require.Empty(t, problems)
	require.Equal(t, []images.Lock{*lock}, r.Toolchain.Recorded)
}

func TestManifestGetsNothingPastTheChecksOfFlags(t *testing.T) {
	for want, spoil := range map[string]func(*manifest.Manifest){
		"is no command":          func(m *manifest.Manifest) { m.Request.Command = "toolchain" },
		"looks like an option":   func(m *manifest.Manifest) { m.Sources[0].Repo = "--upload-pack=x" },
		"which commit":           func(m *manifest.Manifest) { m.Sources[0].Commit = "--all" },
		"-DNAME=VALUE":           func(m *manifest.Manifest) { m.Request.CMakeArgs = []string{"-P", "script"} },
		"packages from conda":    func(m *manifest.Manifest) { m.Toolchain.Lock.Channel = "https://example.invalid" },
		`its lock "../../x"`:     func(m *manifest.Manifest) { m.Toolchain.Lock.Name = "../../x" },
		"no pinned package":      func(m *manifest.Manifest) { m.Toolchain.Lock.Packages[0].Name = "other::cmake" },
		"--source: the original": func(m *manifest.Manifest) { m.Sources[0].Repo = "" },
		`unknown value "files"`:  func(m *manifest.Manifest) { m.Request.Waived = []string{"files"} },
	} {
		_, m := recorded(t, Options{Command: "build-llama"})
		spoil(&m)
		_, problems := Replay(m, Options{})
		require.ErrorContains(t, problems.Err(), want)
	}
}
