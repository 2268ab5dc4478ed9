package replay

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
)

// recorded returns the manifest that a command line would write, without its files.
func recorded(t *testing.T, line string) (cmdline.Result, manifest.Manifest) {
	t.Helper()
	r := cmdline.Valid(t, line)
	m := manifest.Manifest{
		Format: manifest.Format, Request: r.Of.Record(r.Build), Toolchain: manifest.Toolchain{Name: r.Tools.Name},
	}
	if own, isKnown := images.Find(r.Tools.Name); isKnown {
		m.Toolchain.Lock = new(own.Lock())
	}
	for _, c := range r.Checkouts {
		m.Sources = append(m.Sources,
			manifest.Source{Name: c.Title, Repo: c.Repo, Ref: c.Ref, Commit: strings.Repeat("a", 40)})
	}
	text, err := json.Marshal(m)
	require.NoError(t, err)
	m, err = manifest.Decode(bytes.NewReader(text))
	require.NoError(t, err)
	return r, m
}

func resolve(t *testing.T, m manifest.Manifest, flags string) (spec.Resolved, spec.Problems) {
	_, r, problems := Resolve(m, cmdline.Parse(t, Command, strings.Fields(flags)...), cmdline.Host(""))
	return r, problems
}

func TestEveryKindOfBuildComesBackFromItsManifest(t *testing.T) {
	for line, flags := range map[string]string{
		"build-ggml --cpu all --backends vulkan,blas --blas-vendor Intel10_64_dyn --no-openmp --waive cpu": "",
		"build-llama --cuda --cuda-version 13 --cuda-options force-mmq,fa-quants=q8_0-q8_0+f16-q8_0 " +
			"--programs llama-cli --cuda-runtime pip --openssl": "",
		`build-stack --engines whisper,sd --webm --platform linux/arm64 --cmake-args '-DA="b c" -Wno-dev'`: "",
		"build-llama --rocm --gpu-archs gfx942 --toolchain system --server":                                "",

		"build-whisper --platform darwin/arm64 --macos-sdk any --backends cpu --macos-version 12": "--macos-sdk any",

		"build-stack --sd-source any":   "--sd-source any",
		"build-rocshmem --mpi /opt/mpi": "--mpi /opt/mpi",
		"build-sglang --wheelhouse any": "--wheelhouse any",

		`build-sglang --cxxflags "-march=znver4 -DA='b c'"`:                              "",
		"build-sglang --cuda --cuda-version 12 --from-source --nvcc-threads 4":           "",
		"build-sglang --cuda --version 0.5.1 --index-url https://example.invalid/simple": "",
		"build-sglang --rocm --from-source":                                              "",
		"build-libtorch --build-number 2 --ref main":                                     "",

		"build-pytorch --python all --version 2.9.0 --build-number 2 --package-name a-b --platform darwin/arm64": "",
	} {
		want, m := recorded(t, line)
		got, problems := resolve(t, m, flags)
		require.Empty(t, problems, line)
		assert.Equal(t, want.Of.Record(want.Build), want.Of.Record(got.Build), line)
		assert.Equal(t, want.Tools, got.Tools, line)
		assert.True(t, Disclose(got).NeedsTrust, line)
	}
}

func TestTheUserGivesExactlyTheOriginalsInputs(t *testing.T) {
	_, single := recorded(t, "build-llama --source any")
	r, problems := resolve(t, single, "--source any")
	require.Empty(t, problems)
	assert.Equal(t, spec.Directory("any"), r.Source("llama").Dir)
	assert.False(t, Disclose(r).NeedsTrust)

	_, problems = resolve(t, single, "--source any --wheelhouse any")
	require.ErrorContains(t, problems.Err(), "wheelhouse: the original took no such directory")

	_, stack := recorded(t, "build-stack --sd-source any")
	_, problems = resolve(t, stack, "")
	require.ErrorContains(t, problems.Err(), "--sd-source: the original was built from the user's own copy")
}

func TestOnlyKilnsOwnLockIsInstalledFromTheFirstFormat(t *testing.T) {
	_, m := recorded(t, "build-llama")
	lock := m.Toolchain.Lock
	lock.Format = 1
	for i := range lock.Packages {
		lock.Packages[i].Subdir = ""
		lock.Packages[i].Extension = ""
	}
	r, problems := resolve(t, m, "")
	require.Empty(t, problems)
	require.Empty(t, r.Tools.Recorded)

	lock.Packages[0].SHA256 = strings.Repeat("0", 64)
	_, problems = resolve(t, m, "")
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0], "its lock cpu cannot be installed")
}

func TestAnotherLockReplacesKilnsOwnUnlessKilnLacksTheToolchain(t *testing.T) {
	_, m := recorded(t, "build-llama --platform darwin/arm64")
	lock := m.Toolchain.Lock
	lock.Packages[0].SHA256 = strings.Repeat("0", 64)
	r, problems := resolve(t, m, "")
	require.Empty(t, problems)
	assert.Equal(t, []images.Lock{*lock}, r.Tools.Recorded)

	m.Toolchain.Name, lock.Name = "zig", "zig"
	_, problems = resolve(t, m, "")
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0], `its toolchain "zig" cannot be installed`)
}

func TestAManifestGetsNothingPastTheChecksOfFlags(t *testing.T) {
	for want, spoil := range map[string]func(*manifest.Manifest){
		"unknown command":         func(m *manifest.Manifest) { m.Request.Command = "toolchain" },
		"not one of build-sglang": func(m *manifest.Manifest) { m.Request.Command = "build-sglang" },
		"looks like an option":    func(m *manifest.Manifest) { m.Sources[0].Repo = "--upload-pack=x" },
		"which commit":            func(m *manifest.Manifest) { m.Sources[0].Commit = "--all" },
		"-DNAME=VALUE":            func(m *manifest.Manifest) { m.Request.CMakeArgs = []string{"-P", "script"} },
		"packages from conda":     func(m *manifest.Manifest) { m.Toolchain.Lock.Channel = "https://example.invalid" },
		`its lock "../../x"`:      func(m *manifest.Manifest) { m.Toolchain.Lock.Name = "../../x" },
		"not a pinned package":    func(m *manifest.Manifest) { m.Toolchain.Lock.Packages[0].Name = "other::cmake" },
		"--source: the original":  func(m *manifest.Manifest) { m.Sources[0].Repo = "" },
		`unknown value "files"`:   func(m *manifest.Manifest) { m.Request.Waived = []string{"files"} },
		"LLAMA_LLGUIDANCE": func(m *manifest.Manifest) {
			m.Request.CMakeArgs = []string{"-DLLAMA_LLGUIDANCE=ON"}
		},
		`the options ["output"]`: func(m *manifest.Manifest) {
			m.Request.Options = map[string]json.RawMessage{"output": []byte(`"/"`)}
		},
	} {
		_, m := recorded(t, "build-llama")
		spoil(&m)
		_, problems := resolve(t, m, "")
		require.ErrorContains(t, problems.Err(), want)
	}
}

func TestAManifestCannotGivePipAnOption(t *testing.T) {
	_, m := recorded(t, "build-sglang")
	m.Toolchain.Pip = []manifest.PipPackage{{Name: "--target", Version: "1"}}
	_, problems := resolve(t, m, "")
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0], `"--target==1" is not a pinned pip package`)
}

func TestAManifestOfAnyRevisionIsBuiltWithTodaysRecipes(t *testing.T) {
	for _, line := range []string{"build-llama", "build-pytorch", "build-sglang"} {
		for _, revision := range []int{0, 99} {
			want, m := recorded(t, line)
			if m.Request.Wheels != nil {
				m.Request.Wheels.Revision = revision
			} else {
				m.Request.Revision = revision
			}
			got, problems := resolve(t, m, "")
			require.Empty(t, problems, line)
			assert.Equal(t, want.Of.Record(want.Build), want.Of.Record(got.Build), line)
			assert.Equal(t, want.Tools, got.Tools, line)
		}
	}
}

func TestAWheelOfTheFirstReleaseGetsTodaysLocks(t *testing.T) {
	m, err := manifest.ReadFile("../../../testdata/released/pytorch.json")
	require.NoError(t, err)
	require.Equal(t, images.OpenBLAS.Name, m.Toolchain.Addons[0].Name)
	r, problems := resolve(t, m, "--source any")
	require.Empty(t, problems)
	assert.Equal(t, []string{images.WheelGCC.Name, images.WheelBLAS.Name}, r.Tools.Locks())
}

func TestAConsumerGetsTheOriginalsToolchain(t *testing.T) {
	want, m := recorded(t, "build-llama --cuda --cuda-version 13 --backends vulkan")
	consumer, err := ResolveConsumer(m, spec.Locked, cmdline.Host(""))
	require.NoError(t, err)
	assert.Equal(t, want.Tools, consumer.Build.Tools)

	for line, whyNot := range map[string]string{
		"build-rocshmem": "does not contain ggml",
		"build-pytorch":  "does not contain ggml",

		"build-ggml --platform darwin/arm64 --macos-sdk any": "needs Apple's SDK",
	} {
		_, m := recorded(t, line)
		consumer, err := ResolveConsumer(m, spec.Locked, cmdline.Host(""))
		require.NoError(t, err)
		assert.Contains(t, consumer.WhyNot, whyNot)
	}
}
