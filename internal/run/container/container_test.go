package container

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
)

// call is for a function that ends before it needs an engine.
func call(t *testing.T, function string, arguments map[string]any) (Result, error) {
	request := Request{Settings: Settings{EnginePlatform: Platform}, Function: function, Arguments: arguments}
	return Call(t.Context(), nil, request)
}

func TestOnlyX8664RunsTheToolchains(t *testing.T) {
	for _, native := range []string{"linux/amd64", "linux/amd64/v3", "linux/x86_64"} {
		assert.Empty(t, emulationVariables(native), native)
		assert.Empty(t, emulationNotice(native), native)
	}
	for _, other := range []string{"linux/arm64", "linux/arm64/v8", "linux/386", "windows/amd64"} {
		assert.Contains(t, emulationVariables(other), Variable{"MAMBA_EXTRACT_THREADS", "1"}, other)
		assert.Contains(t, emulationNotice(other), "emulates", other)
	}
}

func TestAFailedCommandGivesOnlyItsCauseAndRemedy(t *testing.T) {
	for want, exit := range map[string]*ExitError{
		`^step ggml failed\n  no rule$`:           {Code: 1, Stderr: "a log\nkiln: step ggml failed\n  no rule\n"},
		`(?s)exec format error.*which has QEMU`:   {Code: 1, Stderr: "fork/exec micromamba: exec format error\n"},
		`runs out of memory.*with a lower --jobs`: {Code: 137},
	} {
		assert.Regexp(t, want, explain(exit).Error())
	}
}

func TestAFunctionWithoutItsProjectGivesTheSpelling(t *testing.T) {
	for _, function := range []string{"init", "build", "update", "targets"} {
		_, err := call(t, function, map[string]any{spec.ProjectDir: ""})
		require.ErrorContains(t, err, "`dagger call "+function+" --project .`")
	}
	_, err := call(t, "matrix", map[string]any{"file": "kiln.toml"})
	require.ErrorContains(t, err, "--project .")
	result, err := call(t, "matrix", map[string]any{"targets": "cpu: build-sglang --profile=cpu"})
	require.NoError(t, err)
	assert.Contains(t, result.Text, `"call":"build-sglang --sglang-profile=cpu"`)
}

func TestErrorsHaveDaggersSpelling(t *testing.T) {
	_, err := call(t, "build-sglang", map[string]any{"profile": "tpu"})
	require.ErrorContains(t, err, `  --sglang-profile: unknown value "tpu"`)

	err = respell(replay.Command, errors.New("run `kiln update`; give credentials in $"+source.CredentialsVariable))
	require.EqualError(t, err, "run `dagger call update --project . -o .`; "+
		"give credentials as `dagger call --git-credentials env://NAME ...`")
}

func TestABuildIsRefusedWithAllOfItsProblemsBeforeAnyContainer(t *testing.T) {
	_, err := Call(t.Context(), nil, Request{
		Function:  "build-llama",
		Arguments: map[string]any{"repo": "/srv/llama.cpp", "cpu": "avx3", "jobs": -1},
		Ccache:    ccache.Settings{Remote: "redis://s3cret@cache.invalid"},
	})
	require.Error(t, err)
	assert.Regexp(t, `(?s)"avx3".*-1 is negative.*cannot reach a repository.*take the credentials out`, err.Error())
	assert.NotContains(t, err.Error(), "s3cret")
}

func TestAnotherVersionIsCalledWithTheSameFlags(t *testing.T) {
	s, given, err := newSession(nil, replay.Command, Request{Arguments: map[string]any{
		"manifest": "manifest", "source": "source", "yes": true, "jobs": 3, "no-cache": false,
	}})
	require.NoError(t, err)
	assert.Equal(t, "dagger -m github.com/OWNER/kiln@v0.2.0 call reproduce --manifest FILE --yes --source DIR --jobs 3",
		s.ReproduceWith("v0.2.0", given))
}

func TestNoFunctionUploadsSecretsOrModelsWithASource(t *testing.T) {
	sources := 0
	for _, function := range Functions {
		for _, option := range function.Options {
			_, isDir := option.In(&spec.Call{}).(*spec.Directory)
			if isDir && strings.HasSuffix(option.Name, "source") {
				assert.Subset(t, option.Ignore, source.Ignored, "%s --%s", function.Name, option.Name)
				sources++
			}
		}
	}
	assert.Greater(t, sources, 10)
}

// These are the flags of `dagger call` in 0.21 and in 1.0.0-beta.10.
var daggersOwnFlags = strings.Fields(`allow-llm auto-apply cloud debug dot-focus-field dot-output dot-show-internal
	eager-runtime env help interactive interactive-command json load-module mod no-exit no-load-module no-mod org output
	profile progress quiet scale-out silent verbose web workdir workspace x-release`)

func TestNoParameterCollidesWithAFlagOfDagger(t *testing.T) {
	for _, function := range Functions {
		for _, option := range function.Options {
			collides := !option.CommandLineOnly && slices.Contains(daggersOwnFlags, option.DaggerName())
			assert.False(t, collides, "%s --%s: set the option's Parameter", function.Name, option.Name)
		}
	}
}

func TestRuntimeImageHasWhatLddListsAndAsksForTheDriver(t *testing.T) {
	const listing = `	libllama.so => /opt/kiln/lib/libllama.so (0x1)
	libc.so.6 => /lib/libc.so.6 (0x2)
	libcuda.so.1 => not found
`
	p, programs := NewPlanner(Settings{}), []string{"/opt/kiln/bin/llama-cli"}
	image, err := p.runtimeImage(Source{Input: "tree"}, programs, listing)
	require.NoError(t, err)
	var paths []string
	for _, entry := range image.Copies {
		paths = append(paths, entry.Path)
	}
	assert.Equal(t, []string{"/", "/", "/lib/libc.so.6", "/opt/kiln"}, paths)
	assert.Equal(t, programs, image.Entrypoint)
	assert.Contains(t, image.Env, Variable{"NVIDIA_VISIBLE_DEVICES", "all"})

	_, err = p.runtimeImage(Source{}, programs, "libcublas.so.12 => not found")
	require.ErrorContains(t, err, "--cuda-runtime bundle")
}
