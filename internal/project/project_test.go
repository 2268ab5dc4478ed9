package project

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xeipuuv/gojsonschema"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
)

func read(t require.TestingT, text string) *Project {
	p, err := Read("dir/kiln.toml", strings.NewReader(text))
	require.NoError(t, err, text)
	return p
}

func fitsSchema(t require.TestingT, schema *gojsonschema.Schema, text string) bool {
	var document map[string]any
	require.NoError(t, toml.Unmarshal([]byte(text), &document))
	result, err := schema.Validate(gojsonschema.NewGoLoader(document))
	require.NoError(t, err)
	return result.Valid()
}

func loadSchema(t *testing.T) *gojsonschema.Schema {
	text, err := Schema()
	require.NoError(t, err)
	schema, err := gojsonschema.NewSchema(gojsonschema.NewBytesLoader(text))
	require.NoError(t, err)
	return schema
}

// drawValue returns a value for the option, and the same value as a flag's argument.
func drawValue(t *rapid.T, option spec.Option) (any, string) {
	word := rapid.StringMatching(`[a-z][a-z0-9ü#=-]{0,6}`).Draw(t, "word")
	switch option.Field(&spec.Build{}).(type) {
	case *bool:
		return true, "true"
	case *int:
		return len(word), fmt.Sprint(len(word))
	case *[]string:
		return []any{word, 86}, word + ",86"
	case *spec.Paths:
		return []string{word, "/b"}, "dir/" + word + "\x00/b"
	case *spec.Directory, *spec.File:
		return "../" + word, word
	case *spec.Words:
		return []string{"-DA=" + word + " b"}, string(spec.JoinWords([]string{"-DA=" + word + " b"}))
	}
	return "https://" + word, "https://" + word
}

func TestATargetIsTheBuildOfTheSameFlags(t *testing.T) {
	schema := loadSchema(t)
	testkit.Property(t, func(t *rapid.T) {
		command := rapid.SampledFrom(targetCommands()).Draw(t, "command")
		name := func(option spec.Option) string { return option.Name }
		own, defaults := map[string]any{buildKey: strings.TrimPrefix(command.Name, commandPrefix)}, map[string]any{}
		var args []string
		for _, option := range rapid.SliceOfDistinct(rapid.SampledFrom(optionsOf(command)), name).Draw(t, "options") {
			value, arg := drawValue(t, option)
			rapid.SampledFrom([]map[string]any{own, defaults}).Draw(t, "table")[keyOf(option)] = value
			for item := range strings.SplitSeq(arg, "\x00") {
				args = append(args, option.Flag()+"="+item)
			}
		}
		encoded, err := toml.Marshal(map[string]any{defaultsKey: defaults, targetsKey: map[string]any{"a": own}})
		require.NoError(t, err)
		assert.True(t, fitsSchema(t, schema, string(encoded)))

		saved := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") +
			strings.ReplaceAll(string(encoded), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		got, want := read(t, saved).Targets[0].Build, cmdline.Parse(t, command.Command, args...)
		for _, option := range command.Options {
			assert.Equal(t, option.In(&spec.Call{Build: want}), option.In(&spec.Call{Build: got}), option.Name)
		}
	})
}

const example = `[sources.llama]
ref = "master"
patches = ["patches"]

[sources.whisper]
repo = "../whisper.cpp"

[defaults]
build = "llama"
shared = true
python = "3.13"

[targets.zeta]
cuda = true
cuda-version = 13
shared = false

[targets.local]
source = "vendor/llama.cpp"
cmake-args = """
-DA=1
-DB='b c'"""

[targets]
stack = { build = "Build-Stack", engines = "whisper", llama-ref = "b9000", llama-patches = [] }
torch.build = "pytorch"
`

func TestADamagedProjectFileIsReadOrRefusedWithItsName(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(example)).Draw(t, "start")
		end := rapid.IntRange(start, min(start+30, len(example))).Draw(t, "end")
		text := example[:start] + rapid.StringMatching(`[\[\]{}.=",\n a1]{0,4}`).Draw(t, "insert") + example[end:]
		p, err := Read("kiln.toml", strings.NewReader(text))
		if err != nil {
			assert.Regexp(t, `^kiln.toml(:[1-9]\d*)?: `, err.Error())
			return
		}
		assert.Equal(t, len(p.Targets), strings.Count(p.List(), ": build-"))
	})
}

func TestTargetsTakeSourcesAndDefaults(t *testing.T) {
	whisper, err := filepath.Abs("whisper.cpp")
	require.NoError(t, err)
	for _, text := range []string{example, strings.ReplaceAll(example, "\n", "\r\n")} {
		assert.Equal(t, `zeta: build-llama --ref master --patch dir/patches --cuda --cuda-version 13
local: build-llama --source dir/vendor/llama.cpp --patch dir/patches --shared --cmake-args '-DA=1 '\''-DB=b c'\'
stack: build-stack --engines whisper --llama-ref b9000 --whisper-repo `+whisper+` --shared
torch: build-pytorch --python 3.13
`, read(t, text).List())
	}
	assert.Equal(t, []string{"dir/kiln.toml:1: no target takes its source from [sources.whisper]"},
		read(t, "[sources.whisper]\nref = 'a'\n[targets.a]\nbuild = 'llama'").Notices)
	_, err = read(t, example).Select([]string{"locla"})
	require.EqualError(t, err, `dir/kiln.toml has no target "locla": did you mean "local"?`)
}

func TestAttentionTypesStayOneItemOfAList(t *testing.T) {
	const text = "[targets.a]\nbuild = 'ggml'\ncuda = true\n" +
		"cuda-options = ['fa-quants=q8_0-q8_0+f16-q8_0', 'force-mmq']"
	assert.True(t, fitsSchema(t, loadSchema(t), text))
	assert.Equal(t, "a: build-ggml --cuda --cuda-options fa-quants=q8_0-q8_0+f16-q8_0,force-mmq\n",
		read(t, text).List())
}

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	schema := loadSchema(t)
	const target = "[targets.a]\nbuild = 'llama'\n"
	for text, want := range map[string]string{
		target + "\ngpu_archs = ['86']":          `:4: unknown key "gpu_archs": did you mean "gpu-archs"?`,
		target + "CUDA = true":                   `:3: unknown key "CUDA": did you mean "cuda"?`,
		target + "patch = ['a']":                 `:3: unknown key "patch": did you mean "patches"?`,
		target + "python = '3.12'":               ":3: this target's build has no option python",
		target + "format = 'zip'":                `:3: unknown key "format": remove it`,
		target + "extends = 'a'":                 `:3: unknown key "extends": remove it`,
		target + "jobs = 2":                      ":3: jobs is for one run",
		target + "cuda = 'yes'":                  ":3: cuda must be true or false",
		target + "macos-version = 13.10":         ":3: macos-version takes text: put the value in quotes",
		target + "[defaults]\nsharde = true":     `:4: unknown key "sharde": did you mean "shared"?`,
		target + "[defaults]\npython = 3.10":     ":4: python takes text",
		target + "[sources.lama]":                `:3: unknown engine "lama": did you mean "llama"?`,
		target + "[sources.llama]\nbranch = 'a'": `:4: unknown key "branch"`,
		"[target.a]":                             `:1: unknown table "target": did you mean "targets"?`,
		"shared = true\n" + target:               ":1: shared is outside any table",
		"[targets]\n\na = {build = 'lama'}":      `:3: unknown build "lama": did you mean "llama"?`,
		"[targets.'../a']\nbuild = 'llama'":      `:1: "../a" cannot name a target's directory`,
		"[[targets]]\nbuild = 'llama'":           `:1: "targets" must be a table`,
		"":                                       ": it has no target",
	} {
		_, err := Read("kiln.toml", strings.NewReader(text))
		require.ErrorContains(t, err, "kiln.toml"+want, text)
		assert.False(t, fitsSchema(t, schema, text), text)
	}
	for text, want := range map[string]string{
		"[targets.a]\ncuda = true":                            `:1: the target "a" does not say what to build`,
		target + "[targets.A]\nbuild = 'llama'":               ":3: a and A would be one directory",
		target + "[sources.ggml]\npatches = 'a'":              ":3: the target a builds the ggml in its engine's",
		"[defaults]\nref = 'a'\n[targets.a]\nbuild = 'stack'": ":2: ref cannot reach the target a",
		target + "ref = master":                               ":3: this is not valid TOML",
		strings.Repeat("#", MaxSize+1):                        ": it is over the limit of 1.0 MiB",
	} {
		_, err := Read("kiln.toml", strings.NewReader(text))
		require.ErrorContains(t, err, "kiln.toml"+want)
	}
}

func TestInitWritesAProjectThatResolves(t *testing.T) {
	schema := loadSchema(t)
	for _, build := range buildNames() {
		written, err := Init(build, "acme/kiln")
		require.NoError(t, err)
		text := string(written[spec.DefaultProjectFile])
		assert.True(t, fitsSchema(t, schema, text), text)
		assert.Contains(t, string(written[spec.WorkflowFile]), "uses: acme/kiln/.github/workflows/build.yml@v")
		p := read(t, text)
		assert.Empty(t, p.Notices, text)
		for _, target := range p.Targets {
			_, problems := target.Resolve(spec.Call{}, cmdline.Host(""))
			assert.Empty(t, problems, text)
		}
	}
}

func TestPatchesAddUp(t *testing.T) {
	p := read(t, `[sources.llama]
		patches = ["a", "b"]
		[defaults]
		build = "llama"
		llama-patches = ["c"]
		[targets]
		more.patches = ["d"]
		repeated.patches = ["b", "a", "c"]
		none.patches = []
		stack = { build = "stack", engines = "llama" }
		own = { ref = "old", patches = "e" }`)
	assert.Equal(t, `more: build-llama --patch dir/a --patch dir/b --patch dir/c --patch dir/d
repeated: build-llama --patch dir/b --patch dir/a --patch dir/c
none: build-llama
stack: build-stack --engines llama --llama-patch dir/a --llama-patch dir/b --llama-patch dir/c
own: build-llama --ref old --patch dir/e
`, p.List())
	assert.Equal(t, []string{"dir/kiln.toml:11: the target own has its own source and patches, " +
		"so it does not get dir/a, dir/b, dir/c"}, p.Notices)
}

func TestATargetForAnotherMachineIsValid(t *testing.T) {
	const mac = "[targets.a]\nbuild = 'llama'\nplatform = 'darwin/arm64'\ntoolchain = 'system'\nbackends = 'metal'\n"
	require.NoError(t, read(t, mac).Check())
	require.ErrorContains(t, read(t, mac+"cpu = 'avx3'").Check(), "dir/kiln.toml: the target a: ")
	require.ErrorContains(t, read(t, mac+"ref = 'master '").Check(), "not a name that git allows")
}

func TestAFileOverALimitIsRefusedInLittleMemory(t *testing.T) {
	var targets strings.Builder
	for i := range maxTargets + 1 {
		fmt.Fprintf(&targets, "[targets.t%d]\n", i)
	}
	for text, want := range map[string]string{
		"a" + strings.Repeat(".a", 400_000) + " = 1":                   "8 levels of nesting",
		"[a" + strings.Repeat(".a", 400_000) + "]":                     "8 levels of nesting",
		"a = " + strings.Repeat("[", 1_000_000):                        "10000 brackets",
		"a = " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000): "8 levels of nesting",
		strings.Repeat("a", 900_000) + " = 1":                          "200 bytes for a key",
		"a = [" + strings.Repeat("1,", 400_000) + "]":                  "10000 values",
		"a = '" + strings.Repeat("a", 900_000) + "'":                   "64 KiB for a value",
		targets.String(): "256 targets",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read("kiln.toml", strings.NewReader(text))
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, "kiln.toml: it is over the limit of "+want)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(300<<20), want)
	}
}

func FuzzProjectFile(f *testing.F) {
	f.Add(example)
	f.Add(firstLock)
	f.Add(releaseExample)
	f.Add("[defaults]\nbuild = 'stack'\nllama-patches = ['a']\n[targets.a]\ncpu = 'all'\n[sources.ggml]\nref = 1")
	f.Fuzz(func(t *testing.T, text string) {
		if lock, err := ReadLock("kiln.lock", strings.NewReader(text)); err == nil {
			encoded, err := lock.Encode()
			require.NoError(t, err)
			again, err := ReadLock("kiln.lock", bytes.NewReader(encoded))
			require.NoError(t, err)
			assert.Len(t, again.Sources, len(lock.Sources))
		}
		p, err := Read("kiln.toml", strings.NewReader(text))
		if err == nil {
			assert.GreaterOrEqual(t, strings.Count(p.List(), ": build-"), len(p.Targets))
			err = p.Check()
		}
		if err != nil {
			assert.Regexp(t, `^kiln.toml(:\d+)?: `, err.Error())
		}
	})
}
