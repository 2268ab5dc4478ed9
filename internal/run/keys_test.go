package run

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
	"dagger/kiln/internal/target/platform"
)

// otherValues has, for each key that takes text, a valid value that is no build's default. A stack's keys are listed
// without their engine.
var otherValues = map[string]string{
	"repo": "https://git.invalid/fork", "ref": "other", "source": "dir", "patches": "fix.patch",
	"platform": "linux/arm64", "libc": "musl", "macos-version": "15.0", "macos-sdk": "sdk", "cpu": "avx512",
	"backends": "vulkan", "blas-vendor": "mkl", "gpu-archs": "89", "cuda-version": "13", "cuda-runtime": "bundle",
	"cuda-options": "force-mmq", "toolchain": "system", "rocm-path": "/opt/other", "mpi": "/opt/mpi",
	"programs": "all", "engines": "whisper", "build-type": "debug", "sanitize": "address", "visibility": "default",
	"debug-info": "split", "lib-suffix": "acme", "single-library": "acme", "cmake-args": "-DA=1", "waive": "cpu",
	"web-ui": "ui", "version": "9.9", "llama-version": "b1", "sd-version": "other", "python": "3.13",
	"package-name": "other", "package-version": "9.8", "commit": strings.Repeat("a", 40), "profile": "cuda",
	"index-url": "https://index.invalid", "torch-index-url": "https://index.invalid", "wheelhouse": "wheels",
	"wheel": "torch.whl", "cflags": "-DA", "cxxflags": "-DA",
}

// backgrounds are the target's other keys. Many keys take effect only beside one of them.
var backgrounds = []string{
	"", "cuda = true", "cuda = true\nshared = true", "shared = true", "rocm = true",
	"platform = 'darwin/arm64'", "backends = 'blas'", "programs = 'llama-server'", "source = 'other'",
	"rocm = true\ntoolchain = 'system'", "backends = 'blas'\ntoolchain = 'system'", "cuda = true\nfrom-source = true",
}

func assignment(t *testing.T, command engine.Command, option spec.Option) (key, line string) {
	key = option.Name
	switch option.In(&spec.Call{}).(type) {
	case *bool:
		return key, key + " = true\n"
	case *int:
		return key, key + " = 7\n"
	case *spec.Paths:
		key += "es"
	}
	value, isKnown := otherValues[key]
	if key == "cuda-version" && command.Wheels {
		value = "12"
	}
	if _, plain, _ := strings.Cut(key, "-"); !isKnown {
		value, isKnown = otherValues[plain]
	}
	require.True(t, isKnown, "otherValues needs %s", key)
	return key, fmt.Sprintf("%s = %q\n", key, value)
}

// planOf returns all that the build of a project's only target depends on, or "" if kiln refuses the project.
func planOf(t *testing.T, text string) string {
	p, err := project.Read("kiln.toml", strings.NewReader(text))
	if err != nil {
		return ""
	}
	target := p.Targets[0]
	r, problems := target.Resolve(spec.Call{}, spec.Unchecked(platform.Default.Name))
	if len(problems) > 0 {
		assert.True(t, p.Check() != nil || target.Build.UsesSystemToolchain(), "only another machine can differ: %s",
			text)
		return ""
	}
	require.NoError(t, p.Check(), text)
	plan := fmt.Sprint(target.Command.Inputs(&r.Build), r.ROCmImage)
	for _, s := range step.Plan(target.Command, r) {
		encoded, err := step.Encode(s)
		require.NoError(t, err)
		plan += string(encoded)
	}
	return plan
}

func targetCommands() []engine.Command {
	isBinding := func(command engine.Command) bool { return command.Name == engine.BindingCommand }
	return slices.DeleteFunc(slices.Clone(registry.Builds), isBinding)
}

func targetOf(command engine.Command) string {
	return "[targets.a]\nbuild = '" + strings.TrimPrefix(command.Name, "build-") + "'\n"
}

func TestEachKeyHasTheEffectOfItsFlagInEachTable(t *testing.T) {
	var keys []string
	hasEffect := map[string]bool{}
	for _, command := range targetCommands() {
		for _, option := range command.Options {
			isOfRun := func(o spec.Option) bool { return o.Name == option.Name }
			if option.Field == nil || slices.ContainsFunc(spec.RunOptions, isOfRun) {
				continue
			}
			key, line := assignment(t, command, option)
			keys = append(keys, key)
			for _, background := range backgrounds {
				target := targetOf(command) + background + "\n"
				before := planOf(t, target)
				if before == "" || strings.Contains("\n"+background, "\n"+key+" =") {
					continue
				}
				own := planOf(t, target+line)
				assert.Equal(t, own, planOf(t, "[defaults]\n"+line+target), "%s%s", target, line)
				if own != "" && own != before {
					hasEffect[key] = true
					break
				}
				assert.Empty(t, own, "no effect:\n%s%s", target, line)
			}
		}
	}
	for _, key := range keys {
		assert.True(t, hasEffect[key], "%s is refused everywhere", key)
	}
}

func TestEachKeyOfASourceReachesEachTargetOfThatEngine(t *testing.T) {
	stackPrefixes := map[string]string{"llama": "llama-", "whisper": "whisper-", "stable-diffusion": "sd-"}
	for _, command := range targetCommands() {
		target := targetOf(command)
		before := planOf(t, target)
		p, err := project.Read("kiln.toml", strings.NewReader(target))
		require.NoError(t, err)
		r, _ := p.Targets[0].Resolve(spec.Call{}, spec.Unchecked(platform.Default.Name))
		for _, key := range []string{"repo", "ref", "source", "patches"} {
			line := fmt.Sprintf("%s = %q\n", key, otherValues[key])
			tables := []string{"[defaults]\n"}
			for _, checkout := range r.Checkouts {
				tables = append(tables, "[sources."+checkout.Engine+"]\n")
				if prefix := stackPrefixes[checkout.Engine]; prefix != "" {
					tables = append(tables, "[defaults]\n"+prefix, "[sources.ggml]\n")
				}
			}
			for _, table := range tables {
				assert.NotEqual(t, before, planOf(t, table+line+target), table+line+target)
			}
		}
	}
}
