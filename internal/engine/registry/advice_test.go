package registry_test

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

// request is a build as a user would edit it. A switch has the value "true".
type request struct {
	host    string
	command engine.Command
	flags   map[string]string
}

func (r request) String() string {
	words := []string{r.host, r.command.Name}
	for _, name := range slices.Sorted(maps.Keys(r.flags)) {
		words = append(words, "--"+name+"="+r.flags[name])
	}
	return shellquote.Join(words...)
}

var flagWithValue = regexp.MustCompile(`--([a-z][a-z-]*)(?: ([^ ]+))?`)

// with adds flags such as "--cuda --cpu all".
func (r request) with(flags string) request {
	r.flags = maps.Clone(r.flags)
	for flag := range strings.SplitSeq(strings.ReplaceAll(flags, " --", "\n--"), "\n") {
		if match := flagWithValue.FindStringSubmatch(flag); match != nil {
			r.set(match[1], match[2])
		}
	}
	return r
}

// examples has a value for each flag that advice names without one.
var examples = map[string]string{
	"macos-sdk": "any", "macos-version": "15.0", "web-ui": "any", "programs": "all", "version": "0.5.21",
	"gpu-archs": "86", "cpu": "all", "rocm-path": "/rocm", "mpi": "/mpi", "blas-vendor": "OpenBLAS",
}

func (r request) set(name, value string) {
	switch {
	case value == "" || value == "DIR":
		value = examples[name]
	case name == "platform":
		delete(r.flags, "libc")
	case (name == "cmake-args" || name == "backends") && r.flags[name] != "":
		value = r.flags[name] + map[string]string{"cmake-args": " ", "backends": ","}[name] + value
	}
	_, hasBackends := r.command.Option("backends")
	switch {
	case name == "gpu-archs" && !hasBackends:
		value = "gfx942"
	case value == "OpenBLAS" && strings.HasPrefix(r.flags["platform"], "darwin/"):
		value = "Apple"
	}
	r.flags[name] = cmp.Or(value, "true")
}

func (r request) without(name string) request {
	r.flags = maps.Clone(r.flags)
	delete(r.flags, name)
	return r
}

// exists reports whether the machine can run kiln, and the command has the flags.
func (r request) exists() bool {
	for name := range r.flags {
		if _, has := r.command.Option(name); !has {
			return false
		}
	}
	return slices.Contains([]string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}, r.host)
}

const flagsPattern = `(--[a-z-]+(?: (?:[A-Z]+\b|-D\S+=ON|[a-z]+/\w+|\d+|all|baseline|native|system|address|thread|` +
	`undefined|llama-server|blas|cuda|metal|opencl|rocm|rpc|sycl|vulkan))?(?: --[a-z-]+)*)`

var (
	adds      = regexp.MustCompile(`\b(?:add|use|pass|or|with|without|raise) ` + flagsPattern)
	addsIt    = regexp.MustCompile(flagsPattern + ` (?:adds|builds) it`)
	defines   = regexp.MustCompile(`add (-D\w+=ON)`)
	drops     = regexp.MustCompile(`\bdrop --([a-z-]+)`)
	chooses   = regexp.MustCompile(`^[^:]*: [^:]*: choose from ([\w/.-]+(?:, [\w/.-]+)*)(?:$|, or)`)
	elsewhere = regexp.MustCompile(`on (such a machine|the target|a Mac)`)
	subject   = regexp.MustCompile(`^--([a-z-]+): `)
)

// remedies returns the requests that a message advises, other than to give up the flag that the message is about.
func (r request) remedies(message string) []request {
	about := ""
	if match := subject.FindStringSubmatch(message); match != nil {
		about = match[1]
	}
	var edited []request
	// The advice follows the last colon, but a notice may have none.
	advice := message[strings.LastIndex(message, ": ")+1:]
	added := slices.Concat(adds.FindAllStringSubmatch(advice, -1), addsIt.FindAllStringSubmatch(advice, -1))
	for _, match := range added {
		one := r
		if strings.Contains(message, "kiln sets") || strings.Contains(advice, "drop this, and") {
			one = one.without(about)
		}
		one = one.with(match[1])
		if strings.Contains(match[1], "--toolchain system") && elsewhere.MatchString(advice) {
			// A Mac has its own SDK.
			one = one.without("macos-sdk")
			one.host = cmp.Or(r.flags["platform"], r.host)
		}
		edited = append(edited, one)
	}
	for _, match := range defines.FindAllStringSubmatch(advice, -1) {
		edited = append(edited, r.with("--cmake-args "+match[1]))
	}
	for _, match := range drops.FindAllStringSubmatch(advice, -1) {
		if match[1] != about {
			edited = append(edited, r.without(match[1]))
		}
	}
	if match := chooses.FindStringSubmatch(message); match != nil {
		for value := range strings.SplitSeq(match[1], ", ") {
			edited = append(edited, r.without(about).with("--"+about+" "+value))
		}
	}
	return edited
}

// leadsToABuild reports whether the request has none but the known problems, at once or after more of kiln's advice.
func (r request) leadsToABuild(t *testing.T, known []string, steps int) bool {
	if !r.exists() {
		return false
	}
	for _, problem := range cmdline.Resolve(t, r.String()).Problems {
		if !slices.Contains(known, problem) {
			leads := func(next request) bool { return next.leadsToABuild(t, known, steps-1) }
			return steps > 0 && slices.ContainsFunc(r.remedies(problem), leads)
		}
	}
	return true
}

// listMistakes lists flags that some command or platform refuses, or remarks on.
func listMistakes() []string {
	flags := []string{
		"", "--openssl", "--sanitize address", "--cpu native", "--cpu unknown", "--cpu all", "--backends unknown",
		"--libc musl", "--libc msvc", "--libc unknown", "--toolchain system", "--macos-version 14", "--macos-sdk any",
		"--cuda-version 13", "--cuda-runtime pip", "--cuda-options force-mmq", "--gpu-archs 86", "--gpu-archs gfx942",
		"--rocm-path /rocm", "--blas-vendor OpenBLAS", "--backends blas --blas-vendor FLAME", "--cuda --rocm",
		"--cuda --cuda-runtime bundle", "--lib-suffix acme", "--web-ui any", "--programs whisper-stream",
		"--waive unknown", "--debug-info unknown", "--build-type unknown", "--visibility unknown", "--nvcc-threads 4",
		"--profile unknown", "--rocm", "--cuda --version 0.5.12", "--cuda --cflags -O1", "--python 2.7",
		"--cmake-args -DCMAKE_C_COMPILER=cc", "--cmake-args -DLLAMA_BUILD_TESTS=ON",
		"--platform linux/amd64/v2", "--platform linux/amd64/v3 --cpu avx512",
		"--cmake-args -DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreaded",
	}
	for _, name := range backend.Names() {
		flags = append(flags, "--backends "+name)
	}
	var variables []string
	for _, option := range spec.Table {
		variables = slices.AppendSeq(variables, maps.Keys(option.Sets))
	}
	for _, recipe := range append(registry.Engines.OnGGML(), registry.Engines.GGML()) {
		for _, unsupported := range recipe.Unsupported {
			variables = append(variables, unsupported.Option)
		}
	}
	slices.Sort(variables)
	for _, variable := range slices.Compact(variables) {
		flags = append(flags, "--cmake-args -D"+variable+"=ON")
	}
	return flags
}

// targets lists the flags that choose each platform. Some commands have no --platform.
func targets() []string {
	flags := []string{"", "--libc musl"}
	for _, name := range platform.Names() {
		if name != platform.Default.Name {
			flags = append(flags, "--platform "+name)
		}
	}
	return flags
}

// followAdvice follows each remedy that kiln gives for the request, and returns their number.
func (r request) followAdvice(t *testing.T) (tried int) {
	t.Helper()
	result := cmdline.Resolve(t, r.String())
	for _, message := range slices.Concat([]string(result.Problems), result.Notices) {
		others := slices.DeleteFunc(slices.Clone(result.Problems), func(other string) bool { return other == message })
		for _, remedy := range r.remedies(message) {
			tried++
			assert.True(t, remedy.leadsToABuild(t, others, 2), "%s\nsays %s\nand refuses %s", r, message, remedy)
		}
	}
	return tried
}

func TestEveryRemedyOfARefusalOrNoticeLeadsToABuildForThatPlatform(t *testing.T) {
	mistakes, tried := listMistakes(), 0
	for _, command := range registry.Builds {
		for _, target := range targets() {
			plain := request{platform.Default.Name, command, map[string]string{}}.with(target)
			if !plain.leadsToABuild(t, nil, 0) {
				continue
			}
			if plain.flags["platform"] != "" {
				tried += request{platform.DarwinArm64.Name, command, plain.flags}.followAdvice(t)
			}
			for _, mistake := range mistakes {
				if r := plain.with(mistake); r.exists() {
					tried += r.followAdvice(t)
				}
			}
		}
	}
	assert.Greater(t, tried, 1000, "the messages no longer read as this test expects")
}

func TestRemarksOfAnEngineAdviseOnlyFlagsThatThePlatformTakes(t *testing.T) {
	tried := 0
	for _, recipe := range registry.Engines.OnGGML() {
		command, err := registry.Build("build-" + recipe.Name)
		require.NoError(t, err)
		for _, target := range targets() {
			r := request{platform.Default.Name, command, map[string]string{"programs": "all"}}.with(target)
			if recipe.Remarks == nil {
				continue
			}
			for _, remark := range recipe.Remarks(&cmake.Project{}, cmdline.Valid(t, r.String()).Settings) {
				for _, remedy := range r.remedies(remark) {
					tried++
					assert.True(t, remedy.leadsToABuild(t, nil, 0), "%s: %s", remedy, remark)
				}
			}
		}
	}
	assert.Positive(t, tried)
}
