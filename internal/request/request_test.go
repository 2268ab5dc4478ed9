package request

import (
	"cmp"
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/testkit"
)

func valid(t require.TestingT, o Options) *Request {
	if o.Command == "" {
		o.Command = "build-llama"
	}
	r, problems := Validate(o)
	require.NoError(t, problems.Err())
	return r
}

func dir(names ...string) map[string]SourceOptions {
	return map[string]SourceOptions{"llama": {Dir: func(name string) bool { return slices.Contains(names, name) }}}
}

func TestProblems(t *testing.T) {
	both := dir()
	both["llama"] = SourceOptions{Dir: both["llama"].Dir, Ref: "b1"}
	for want, o := range map[string]Options{
		`--platform: unknown value "windows/amd64"`:       {Platform: "windows/x86_64"},
		"ggml-rpc-server exists only with GGML_RPC":       {Programs: []string{"ggml-rpc-server"}, CMakeArgs: "-DGGML_RPC=1 -DGGML_RPC=off"},
		"add --cmake-args -DWHISPER_SDL2=ON":              {Command: Stack, Programs: []string{"whisper-stream"}},
		"llama-cli: this is for llama.cpp":                {Command: "build-ggml", Programs: []string{"llama-cli"}},
		`--backends: unknown value "cdua"`:                {Backends: []string{"cdua"}},
		`--toolchain: unknown value "host"`:               {Toolchain: "host"},
		`--cuda-version: unknown value "11": choose from`: {CUDA: true, CUDAVersion: "11"},
		"--cuda-version: this is a build without CUDA":    {CUDAVersion: "13"},
		"--cuda-version: it chooses a locked toolchain":   {CUDA: true, CUDAVersion: "13", Toolchain: System},
		"does not know architecture 70":                   {CUDA: true, CUDAVersion: "13", GPUArchs: []string{"70"}},
		`--blas-vendor: "FLAME" has no lock`:              {Backends: []string{"blas"}, BLASVendor: "FLAME"},
		"--blas-vendor: this is a build without BLAS":     {BLASVendor: "OpenBLAS"},
		"kiln sets GGML_VULKAN itself: use --backends":    {CMakeArgs: "-DGGML_VULKAN=ON"},
		"--source: there is no such directory":            {Sources: dir()},
		"--jobs: -1 is negative":                          {Jobs: -1},
		"kiln sets GGML_AVX512 itself: use --cpu":         {CMakeArgs: "-D GGML_AVX512:BOOL=ON"},
		`"-O2" is not of the form -DNAME=VALUE`:           {CMakeArgs: "-DCMAKE_C_FLAGS=-g -O2"},
		"brings its own CMAKE_CXX_COMPILER":               {CMakeArgs: "-DCMAKE_CXX_COMPILER=clang++"},
		"it cannot go with --repo or --ref":               {Sources: both},
		"not llama.cpp, as it has no include/llama.h":     {Sources: dir(".", "CMakeLists.txt")},
		"this is ggml, not llama.cpp: use build-ggml":     {Sources: dir("CMakeLists.txt", "include/ggml.h", "src/CMakeLists.txt")},
		"--repo: it looks like an option":                 {Sources: map[string]SourceOptions{"llama": {Repo: "-u"}}},
	} {
		o.Command = cmp.Or(o.Command, "build-llama")
		_, problems := Validate(o)
		assert.ErrorContains(t, problems.Err(), want)
	}
}

func TestSpellingsOfOneRequestAgree(t *testing.T) {
	assert.Equal(t,
		valid(t, Options{CUDA: true, GPUArchs: []string{"86", "120a"}}),
		valid(t, Options{Backends: []string{"cuda"}, CUDAVersion: "12", GPUArchs: []string{"12.0; sm_86", "86"}, Platform: "Linux/x86_64", CPU: "avx2"}))
}

func TestCMakeArgsStayAsTheUserQuotedThem(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var args []string
		for _, value := range rapid.SliceOf(rapid.String()).Draw(t, "values") {
			args = append(args, "-DX="+value)
		}
		assert.Equal(t, args, valid(t, Options{CMakeArgs: shellquote.Join(args...)}).CMakeArgs)
	})
}

func stages(r *Request) map[string]stage.Stage {
	byName := map[string]stage.Stage{}
	for _, s := range slices.Concat(r.Plan().Waves()...) {
		byName[s.Name] = s
	}
	return byName
}

func TestGGMLStageIsKeyedByGGMLAlone(t *testing.T) {
	plain := stages(valid(t, Options{}))["ggml"]
	assert.Equal(t, []string{stage.GGMLSource}, plain.Inputs)
	assert.Equal(t, plain, stages(valid(t, Options{Command: "build-ggml"}))["ggml"])
	other := stages(valid(t, Options{Server: true, Jobs: 3, Sources: map[string]SourceOptions{"llama": {Ref: "master"}}}))
	assert.Equal(t, plain, other["ggml"])
	assert.Empty(t, stages(valid(t, Options{CMakeArgs: "-DLLAMA_X=1"}))["ggml"].Compile.CMakeArgs)
}

func TestProblemsOfAStack(t *testing.T) {
	whisper := []string{"whisper"}
	for want, o := range map[string]Options{
		`--engines: unknown value "bark"`:               {Engines: []string{"bark"}},
		"--server: this is for llama.cpp":               {Engines: whisper, Server: true},
		"--webm: this is for stable-diffusion.cpp":      {Engines: whisper, WebM: true},
		"--programs sd-cli: this is for stable":         {Engines: whisper, Programs: []string{"sd-cli"}},
		"--sd-ref: this is for stable-diffusion.cpp":    {Engines: whisper, Sources: map[string]SourceOptions{"stable-diffusion": {Ref: "master"}}},
		`--whisper-ref: "-x" looks like an option`:      {Sources: map[string]SourceOptions{"whisper": {Ref: "-x"}}},
		`"-k0" is not a program's name`:                 {Programs: []string{"-k0"}},
		"static libraries load nothing themselves":      {CUDA: true, CUDARuntime: "bundle"},
		`--cuda-runtime: unknown value "conda"`:         {CUDA: true, CUDARuntime: "conda"},
		`unknown value "peer-max-batch-size=x"`:         {CUDA: true, CUDAOptions: []string{"peer-max-batch-size=x"}},
		"force-mmq and force-cublas exclude each other": {CUDA: true, CUDAOptions: []string{"force-mmq", "force-cublas"}},
		"kiln fixes GGML_MAX_NAME":                      {CMakeArgs: "-DCMAKE_C_FLAGS=-DGGML_MAX_NAME=128"},
	} {
		o.Command = Stack
		_, problems := Validate(o)
		assert.ErrorContains(t, problems.Err(), want)
	}
}

func TestOneEnginesFlagsChangeNoOtherEnginesStage(t *testing.T) {
	plain := stages(valid(t, Options{Command: Stack}))
	other := stages(valid(t, Options{
		Command: Stack, Programs: []string{"whisper-cli"}, Sources: map[string]SourceOptions{"whisper": {Ref: "master"}},
	}))
	for _, name := range []string{"ggml", "llama", "stable-diffusion"} {
		assert.Equal(t, plain[name], other[name])
	}
	assert.Equal(t, []string{"whisper-cli"}, other["whisper"].Compile.Settings.Programs)
}

func TestAskingForTheWebUIGetsANotice(t *testing.T) {
	assert.Empty(t, valid(t, Options{CMakeArgs: "-DLLAMA_BUILD_UI=OFF"}).Notices)
	notices := valid(t, Options{CMakeArgs: "-DLLAMA_BUILD_UI=ON"}).Notices
	require.Len(t, notices, 1)
	assert.Contains(t, notices[0], "tools/ui/dist")
}
