package step

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/assemble"
	"dagger/kiln/internal/step/cmakebuild"
)

// steps returns a command line's steps by name.
func steps(t *testing.T, line string) map[string]plan.Step {
	r := cmdline.Valid(t, line)
	byName := map[string]plan.Step{}
	for _, step := range Plan(r.Of, r.Resolved) {
		require.NotContains(t, byName, step.Name())
		byName[step.Name()] = step
	}
	return byName
}

var everyKindOfBuild = []string{
	"build-ggml",
	"build-llama --source any --platform darwin/arm64 --macos-sdk any",
	"build-stable-diffusion --webm",
	"build-stack --engines whisper,sd --shared",
	"build-stack --shard 2/3",
	"build-stack --engines whisper --estimate",
	"build-rocshmem",
	"build-sglang --wheelhouse any",
	"build-sglang --cuda",
	"build-sglang --rocm",
	"build-pytorch --python all --platform darwin/arm64 --macos-sdk any",
	"build-libtorch",
	"build-libtorch --wheel any",
	"build-binding --source any --tree any --python 3.12",
	"build-binding --source any --tree any --node",
}

func TestEveryInputIsGivenOrWrittenEarlier(t *testing.T) {
	for _, line := range everyKindOfBuild {
		r := cmdline.Valid(t, line)
		var available []string
		for _, input := range r.Of.Inputs(&r.Build) {
			available = append(available, plan.UserInput(input.Name))
		}
		for _, step := range Plan(r.Of, r.Resolved) {
			assert.Subset(t, available, step.Needs().Inputs, "%s: %s", line, step.Name())
			available = append(available, step.Needs().Outputs...)
		}
		assert.Equal(t, plan.Tree, available[len(available)-1], line)
	}
}

func TestEveryKindOfStepComesBackFromItsFile(t *testing.T) {
	seen := map[string]bool{}
	for _, line := range everyKindOfBuild {
		r := cmdline.Valid(t, line)
		for _, step := range append(Plan(r.Of, r.Resolved), Compare(r.Of, r.Resolved, "out", manifest.Manifest{})) {
			encoded, err := Encode(step)
			require.NoError(t, err)
			decoded, err := Decode(encoded)
			require.NoError(t, err)
			again, err := Encode(decoded)
			require.NoError(t, err)
			assert.JSONEq(t, string(encoded), string(again))
			assert.Equal(t, step.Needs(), decoded.Needs())
			seen[typeOf(step).String()] = true
		}
	}
	assert.Len(t, seen, len(kinds))
}

func TestComparisonReadsEveryInputOfATarget(t *testing.T) {
	for _, line := range append(everyKindOfBuild, "build-llama --patch any --programs all --web-ui any") {
		r := cmdline.Valid(t, line)
		if r.Tree != "" {
			continue // a binding is always built
		}
		var given []string
		for _, input := range r.Of.Inputs(&r.Build) {
			given = append(given, plan.UserInput(input.Name))
		}
		assert.ElementsMatch(t, given, Compare(r.Of, r.Resolved, "out", manifest.Manifest{}).Needs().Inputs, line)
	}
}

func TestGGMLsStepIsKeyedByGGMLAlone(t *testing.T) {
	plain := steps(t, "build-llama")["ggml"]
	assert.Equal(t, []string{plan.GGMLSource}, plain.Needs().Inputs)
	assert.Equal(t, plain, steps(t, "build-ggml --source any")["ggml"])
	assert.Contains(t, steps(t, "build-ggml")["ggml"].Needs().Inputs, plan.Origin("ggml"), "for its own commit")
	assert.Equal(t, plain, steps(t, "build-llama --server --jobs 3 --ref master")["ggml"])
	assert.Empty(t, steps(t, "build-llama --cmake-args -DLLAMA_X=1")["ggml"].(*cmakebuild.Compile).CMakeArgs)
}

func TestOneEnginesFlagsChangeNoOtherEnginesStep(t *testing.T) {
	plain, other := steps(t, "build-stack"), steps(t, "build-stack --programs whisper-cli --whisper-ref master")
	for _, name := range []string{"ggml", "llama", "stable-diffusion"} {
		assert.Equal(t, plain[name], other[name])
	}
	assert.Equal(t, []string{"whisper-cli"}, other["whisper"].(*cmakebuild.Compile).Settings.Programs)
	assert.Equal(t, plain["whisper"], steps(t, "build-stack --server --webp")["whisper"])
}

func TestOnlyStepsThatCanChangeAreUncached(t *testing.T) {
	const commit = "0123456789012345678901234567890123456789"
	for line, want := range map[string][]string{
		"build-rocshmem --ref " + commit:        nil,
		"build-ggml --ref " + commit:            {"ggml ref"},
		"build-llama --ref " + commit:           {"llama ref"}, // a commit can get its version's tag later
		"build-llama":                           {"llama ref"},
		"build-llama --source any --cpu native": {"ggml", "llama"},
		"build-sglang --cuda":                   {"wheelhouse"},
		"build-sglang --source any":             {"sglang-3.12"},

		"build-pytorch --source any --cflags -march=native": {"pytorch-3.12"},
	} {
		var uncached []string
		for name, step := range steps(t, line) {
			if step.Needs().Uncached {
				uncached = append(uncached, name)
			}
		}
		assert.ElementsMatch(t, want, uncached, line)
	}
}

func TestPythonsDoNotSeeEachOther(t *testing.T) {
	const cross = "build-pytorch --platform darwin/arm64 --python "
	assert.Contains(t, cmdline.Valid(t, cross+"all").Notices[0], "no MPS")
	all, two := steps(t, cross+"all"), steps(t, cross+"3.11,3.10")
	assert.Len(t, all, len(two)+5)
	for _, name := range []string{"pytorch source", "host-tools", "pytorch-3.10", "pytorch-3.11"} {
		require.Contains(t, all, name)
		assert.Equal(t, all[name], two[name])
	}
}

func TestAMacBuildsNatively(t *testing.T) {
	const pytorch = "darwin/arm64 build-pytorch --toolchain system"
	assert.Empty(t, cmdline.Valid(t, pytorch).Notices)
	assert.Equal(t, []string{"macos-wheel-tools", "macos-openmp", "macos-python3.12"},
		steps(t, pytorch)["pytorch-3.12"].Needs().Locks)
	assert.Equal(t, []string{plan.GGMLSource},
		steps(t, "darwin/arm64 build-llama --toolchain system")["ggml"].Needs().Inputs)
}

func TestANamedIndexReplacesEveryDefaultAndItsCredentialsReachNoStep(t *testing.T) {
	r := cmdline.Valid(t, "build-sglang --cuda --from-source --index-url https://ci:s3cret@example.invalid/simple")
	for step := range slices.Values(Plan(r.Of, r.Resolved)) {
		encoded, err := Encode(step)
		require.NoError(t, err)
		assert.NotContains(t, string(encoded), "s3cret")
		assert.NotContains(t, string(encoded), "pytorch.org")
	}
	assert.Equal(t, []string{"https://ci:s3cret@example.invalid"}, r.Credentials)
	assert.Equal(t, []int{1, 2}, []int{r.DefaultJobs, r.Wheels.NVCCThreads})
}

func TestOnlyAStaticTreeOfGGMLHidesItsSymbols(t *testing.T) {
	for line, want := range map[string]bool{
		"build-llama": true, "build-llama --shared": false, "build-rocshmem": false,
	} {
		assert.Equal(t, want, steps(t, line)["tree"].(*assemble.Tree).HidesSymbols, line)
	}
}
