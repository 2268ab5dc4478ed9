package request

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
)

func anyFile(string) bool { return true }

func TestPyTorchVersionAndRefStandInForEachOther(t *testing.T) {
	ref := func(name string) map[string]SourceOptions { return map[string]SourceOptions{"pytorch": {Ref: name}} }
	for _, c := range []struct {
		o            Options
		version, ref string
	}{
		{Options{}, "2.14.1", "v2.14.1"},
		{Options{Version: "2.9.0", BuildNumber: 1}, "2.9.0", "v2.9.0"},
		{Options{Version: "v2.9.0+cpu"}, "2.9.0+cpu", "v2.9.0"},
		{Options{Version: "2.9.0", BuildNumber: 3}, "2.9.0.post3", "v2.9.0"},
		{Options{Version: "2.9.0", BuildNumber: 3, PackageVersion: "3.0.dev1"}, "3.0.dev1", "v2.9.0"},
		{Options{PackageVersion: "2.8.0"}, "2.8.0", "v2.8.0"},
		{Options{Sources: ref("v2.8.0"), BuildNumber: 2}, "2.8.0.post2", "v2.8.0"},
		{Options{Sources: ref("viable/strict")}, "", "viable/strict"},
	} {
		c.o.Command = PyTorch
		r, problems := Validate(c.o)
		require.Empty(t, problems)
		assert.Equal(t, []string{c.version, c.ref}, []string{r.Wheels.Version, r.Sources[0].Ref})
	}
}

func TestBadWheelRequestsNameTheirRemedy(t *testing.T) {
	for want, o := range map[string]Options{
		`"3.9": choose from 3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t`: {Command: PyTorch, Pythons: []string{"3.9"}},
		"takes one Python":                    {Command: Libtorch, Pythons: []string{"all"}},
		`"2.9.dev1.post2" is not a version`:   {Command: PyTorch, Version: "2.9.dev1", BuildNumber: 2},
		"not a package's name":                {Command: PyTorch, PackageName: "my torch"},
		"give 13.0, or the next":              {Command: PyTorch, Platform: "darwin/arm64", MacOSVersion: "13.3"},
		"choose one of those":                 {Command: PyTorch, Platform: "linux/arm64"},
		"beside --source":                     {Command: PyTorch, Commit: "abc"},
		"drop the other flags":                {Command: Libtorch, Version: "2", Sources: map[string]SourceOptions{stage.GivenWheel: {Dir: anyFile}}},
		"choose from cpu, cuda, intel, rocm":  {Command: SGLang, Profile: "tpu"},
		"asks for intel and cuda":             {Command: SGLang, Profile: "intel", CUDA: true},
		"add --from-source":                   {Command: SGLang, CUDA: true, Sources: map[string]SourceOptions{"sglang": {Ref: "main"}}},
		"for one AMD architecture":            {Command: SGLang, ROCm: true, FromSource: true, GPUArchs: []string{"gfx942,gfx950"}},
		"add --cuda --from-source":            {Command: SGLang, NVCCThreads: 4},
		"nothing is compiled for intel":       {Command: SGLang, Profile: "intel", CFlags: "-O3"},
		"not the URL of an index":             {Command: SGLang, IndexURL: "mirror/simple"},
		"--cxxflags: unterminated single-quo": {Command: SGLang, CXXFlags: "'"},
	} {
		_, problems := Validate(o)
		require.Len(t, problems, 1, want)
		assert.Contains(t, problems[0], want)
	}
}

func TestPythonsAreBuiltInOneWaveAndDoNotSeeEachOther(t *testing.T) {
	plan := func(pythons ...string) [][]stage.Stage {
		r, problems := Validate(Options{Command: PyTorch, Platform: "darwin/arm64", Pythons: pythons})
		require.Empty(t, problems)
		assert.Contains(t, r.Notices[0], "no MPS")
		return r.Plan().Builds
	}
	all, two := plan("all"), plan("3.11", "3.10")
	assert.Len(t, all[1], 7)
	assert.Equal(t, all[0], two[0])
	assert.Equal(t, all[1][:2], two[1])
}

func TestOnAMacPyTorchIsBuiltNatively(t *testing.T) {
	r, problems := Validate(Options{Command: PyTorch, Host: "darwin/arm64", Toolchain: System})
	require.Empty(t, problems)
	assert.Empty(t, r.Notices)
	assert.Equal(t, []string{"macos-wheel-tools", "macos-openmp", "macos-python3.12"}, r.Plan().Builds[0][0].Locks())
}

func TestANamedIndexReplacesEveryDefaultAndItsLoginReachesNoStage(t *testing.T) {
	r, problems := Validate(Options{Command: SGLang, CUDA: true, FromSource: true, IndexURL: "https://ci:s3cret@example.invalid/simple"})
	require.Empty(t, problems)
	text, err := json.Marshal(r.Plan())
	require.NoError(t, err)
	assert.NotContains(t, string(text), "s3cret")
	assert.NotContains(t, string(text), "pytorch.org")
	assert.Equal(t, []string{"https://ci:s3cret@example.invalid"}, r.Credentials)
	assert.Equal(t, []int{1, 2}, []int{r.Jobs, r.Wheels.NVCCThreads})
}

func TestCUDA12TakesOnlyTheReleasesThatAreForIt(t *testing.T) {
	for _, c := range []struct {
		o                        Options
		version, notice, problem string
	}{
		{o: Options{}, version: "0.5.10", notice: "the last for CUDA 12"},
		{o: Options{FromSource: true}, version: "0.5.19", notice: "the last for CUDA 12"},
		{o: Options{Version: "0.5.10.post1"}, version: "0.5.10.post1"},
		{o: Options{Version: "0.5.11"}, version: "0.5.11", problem: "up to 0.5.19 with --from-source"},
		{o: Options{Version: "0.5.20rc1", FromSource: true}, version: "0.5.20rc1", problem: "is for CUDA 13"},
		{o: Options{IndexURL: "https://example.invalid/simple"}, version: "0.5.21"},
		{o: Options{CUDAVersion: "13", Version: "0.5.9"}, version: "0.5.9", notice: "add --cuda-version 12"},
	} {
		c.o.Command, c.o.CUDA, c.o.CUDAVersion = SGLang, true, cmp.Or(c.o.CUDAVersion, "12")
		r, problems := Validate(c.o)
		assert.Equal(t, c.version, r.Wheels.Version)
		for want, got := range map[*string][]string{&c.notice: r.Notices, &c.problem: problems} {
			assert.Equal(t, *want == "", len(got) == 0, "%s: %q", c.version, got)
			assert.Contains(t, strings.Join(got, "\n"), *want)
		}
	}
}

func TestAManifestCannotGivePipAnOptionOrNameALaterRevision(t *testing.T) {
	r, problems := Validate(Options{Command: SGLang})
	require.Empty(t, problems)
	r.Wheels.Revision++
	_, problems = Replay(manifest.Manifest{
		Request:   r.Request,
		Sources:   []source.Origin{{Name: "SGLang", Repo: "https://example.invalid/a", Commit: strings.Repeat("a", 40)}},
		Toolchain: manifest.Toolchain{Pip: []python.Installed{{Name: "--target", Version: "1"}}},
	}, Options{})
	require.Len(t, problems, 2)
	assert.Contains(t, problems[0], "upgrade kiln")
	assert.Contains(t, problems[1], `"--target==1" is no pinned package`)
}
