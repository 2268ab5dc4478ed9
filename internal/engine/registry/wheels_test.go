package registry_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/cmdline"
)

func TestPyTorchVersionAndRefStandInForEachOther(t *testing.T) {
	for flags, want := range map[string][]string{
		"":                                 {"2.14.1", "v2.14.1"},
		"--version 2.9.0 --build-number 1": {"2.9.0", "v2.9.0"},
		"--version v2.9.0+cpu":             {"2.9.0+cpu", "v2.9.0"},
		"--version 2.9.0 --build-number 3": {"2.9.0.post3", "v2.9.0"},
		"--package-version 2.8.0":          {"2.8.0", "v2.8.0"},
		"--ref v2.8.0 --build-number 2":    {"2.8.0.post2", "v2.8.0"},
		"--ref viable/strict":              {"", "viable/strict"},

		"--version 2.9.0 --build-number 3 --package-version 3.0.dev1": {"3.0.dev1", "v2.9.0"},
	} {
		r := cmdline.Valid(t, "build-pytorch "+flags)
		assert.Equal(t, want, []string{r.Wheels.Version, r.Checkouts[0].Ref})
	}
}

func TestBadWheelBuildsNameTheirRemedy(t *testing.T) {
	for line, want := range map[string]string{
		"build-pytorch --python 3.9": `"3.9": choose from 3.10, 3.11, 3.12, 3.13, 3.13t, 3.14, 3.14t`,

		"build-libtorch --python all":                                 "takes one Python",
		"build-pytorch --version 2.9.dev1 --build-number 2":           `"2.9.dev1.post2" is not a valid version`,
		"build-pytorch --package-name 'my torch'":                     "not a package's name",
		"build-pytorch --platform darwin/arm64 --macos-version 13.3":  "give 13.0 or 14.0",
		"build-pytorch --platform linux/arm64":                        "choose one of those",
		"build-pytorch --commit abc":                                  "beside --source",
		"build-libtorch --version 2 --wheel any":                      "drop the other flags",
		"build-libtorch --wheel missing":                              "no such file",
		"build-sglang --profile tpu":                                  "choose from cpu, cuda, intel, rocm",
		"build-sglang --profile intel --cuda":                         "asks for intel and cuda",
		"build-sglang --cuda --ref main":                              "add --from-source",
		"build-sglang --rocm --from-source --gpu-archs gfx942,gfx950": "for one AMD architecture",
		"build-sglang --nvcc-threads 4":                               "add --cuda --from-source",
		"build-sglang --profile intel --cflags -O3":                   "nothing is compiled for intel",
		"build-sglang --index-url mirror/simple":                      "not the URL of an index",
		`build-sglang --cxxflags "'"`:                                 "--cxxflags: unterminated single-quo",
		"darwin/arm64 build-sglang --toolchain system":                "SGLang is built on and for linux/amd64",
	} {
		problems := cmdline.Resolve(t, line).Problems
		require.Len(t, problems, 1, line)
		assert.Contains(t, problems[0], want)
	}
}

func TestCUDA12TakesOnlyTheReleasesThatAreForIt(t *testing.T) {
	for flags, want := range map[string]struct{ version, notice, problem string }{
		"":                                  {version: "0.5.10", notice: "the last for CUDA 12"},
		"--from-source":                     {version: "0.5.19", notice: "the last for CUDA 12"},
		"--version 0.5.10.post1":            {version: "0.5.10.post1"},
		"--version 0.5.11":                  {version: "0.5.11", problem: "up to 0.5.19 with --from-source"},
		"--version 0.5.20rc1 --from-source": {version: "0.5.20rc1", problem: "is for CUDA 13"},
		"--cuda-version 13 --version 0.5.9": {version: "0.5.9", notice: "add --cuda-version 12"},

		"--index-url https://example.invalid/simple": {version: "0.5.21"},
	} {
		r := cmdline.Resolve(t, "build-sglang --cuda --cuda-version 12 "+flags)
		assert.Equal(t, want.version, r.Wheels.Version)
		assert.Equal(t, want.notice == "", len(r.Notices) == 0, flags)
		assert.Contains(t, strings.Join(r.Notices, "\n"), want.notice)
		assert.Equal(t, want.problem == "", len(r.Problems) == 0, flags)
		assert.Contains(t, strings.Join(r.Problems, "\n"), want.problem)
	}
}
