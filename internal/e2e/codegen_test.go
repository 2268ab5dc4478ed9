package e2e

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

const (
	daggerSDK    = "dagger.io/dagger"
	queryBuilder = "github.com/dagger/querybuilder"
	otelSource   = "pipelines/otel/telemetry.go"
)

// daggerModules are the directories with a dagger.json.
var daggerModules = map[string]string{"kiln": ".", "example": "examples/app"}

// generatedImports are the packages outside the standard library that Dagger's generated code imports.
// TestDaggerGeneratesCodeFromThePinnedModules compares the list with a real engine's output.
var generatedImports = []string{
	"github.com/Khan/genqlient/graphql",
	"github.com/dagger/otel-go",
	queryBuilder,
	"github.com/vektah/gqlparser/v2/gqlerror",
	"go.opentelemetry.io/otel",
	"go.opentelemetry.io/otel/propagation",
	"go.opentelemetry.io/otel/sdk/resource",
	"go.opentelemetry.io/otel/semconv/v1.40.0",
	"go.opentelemetry.io/otel/trace",
}

// goModule is a directory in which to run the go command, and extra environment variables for the command.
type goModule struct {
	dir string
	env []string
}

// run returns only the standard output, because go reports its downloads on the standard error.
func (m goModule) run(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	process := cmd(append([]string{"go"}, args...)...).with("GOTOOLCHAIN=local").with(m.env...).in(m.dir).exec(t)
	process.Stderr = &stderr
	out, err := process.Output()
	require.NoError(t, err, "go %s\n%s", strings.Join(args, " "), &stderr)
	return strings.TrimSpace(string(out))
}

// compiled lists the module and version that each imported package is compiled from.
func (m goModule) compiled(t *testing.T) []string {
	t.Helper()
	const format = "{{with .Module}}{{with or .Replace .}}{{$.ImportPath}}@{{.Version}}{{end}}{{end}}"
	return strings.Fields(m.run(t, "list", "-deps", "-f", format, "."))
}

func readGoMod(t *testing.T, path string) *modfile.File {
	t.Helper()
	file, err := modfile.Parse(path, []byte(testkit.Read(t, path)), nil)
	require.NoError(t, err)
	return file
}

func writeImports(t *testing.T, dir, name string, packages []string) {
	t.Helper()
	var source strings.Builder
	source.WriteString("package main\n")
	for _, path := range packages {
		fmt.Fprintf(&source, "import _ %q\n", path)
	}
	testkit.Write(t, dir, map[string]string{name: source.String()})
}

// copyPins copies the files that determine a module's dependencies, without the module's code.
func copyPins(t *testing.T, from string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{
		"go.mod", "go.sum", "pins.go", "pipelines/pins.go", "pipelines/otel/go.mod", otelSource,
	} {
		content, err := os.ReadFile(filepath.Join(from, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		require.NoError(t, err)
		testkit.Write(t, dir, map[string]string{name: string(content)})
	}
	return dir
}

// breakingReleases returns the URL of a module proxy whose releases are empty and need a Go version that does not
// exist.
func breakingReleases(t *testing.T, releases ...string) string {
	t.Helper()
	proxy := t.TempDir()
	for _, release := range releases {
		path, version, _ := strings.Cut(release, "@")
		goMod := "module " + path + "\n\ngo 1.999\n"
		dir := testkit.Write(t, filepath.Join(proxy, path, "@v"), map[string]string{
			"list":            version + "\n",
			version + ".info": fmt.Sprintf(`{"Version": %q}`, version),
			version + ".mod":  goMod,
		})
		testkit.Zip(t, filepath.Join(dir, version+".zip"), map[string]string{release + "/go.mod": goMod})
	}
	return "file://" + proxy
}

// Each time it loads a module, Dagger generates code and then runs `go get` and `go mod tidy`. This test runs those
// commands against a proxy where the newest release of each dependency is broken.
func TestHeavyModulesIgnoreLaterReleasesOfTheirDependencies(t *testing.T) {
	skipIfShort(t, "to download Go modules")
	t.Parallel()
	checkout := goModule{dir: repo}
	checkout.run(t, "mod", "download", daggerSDK)
	sdkGoMod := readGoMod(t, checkout.run(t, "list", "-m", "-f", "{{.GoMod}}", daggerSDK))
	downloaded := "file://" + filepath.Join(checkout.run(t, "env", "GOMODCACHE"), "cache", "download")
	proxy := breakingReleases(t, daggerSDK+"@v1.999.0", queryBuilder+"@v1.999.0", "github.com/dagger/otel-go@v1.999.0",
		"go.opentelemetry.io/otel@v1.999.0", "go.opentelemetry.io/otel/sdk@v1.999.0")
	// A separate module cache keeps the broken releases out of the user's module cache.
	later := []string{
		"GOPROXY=" + proxy + "," + downloaded, "GOSUMDB=off", "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw",
	}

	for name, dir := range daggerModules {
		// prepare returns the module in the state in which the engine runs `go get`.
		prepare := func(t *testing.T, env []string) goModule {
			module := goModule{dir: copyPins(t, filepath.Join(repo, dir))}
			// A developer's `go mod tidy` sees no generated code, and must still keep the pins.
			module.run(t, "mod", "tidy")
			writeImports(t, module.dir, "dagger.gen.go", generatedImports)
			// The engine copies these replacements from its SDK.
			for _, replace := range sdkGoMod.Replace {
				module.run(t, "mod", "edit", "-replace", replace.Old.Path+"="+replace.New.String())
			}
			module.env = env
			return module
		}
		t.Run(name, func(t *testing.T) {
			today := prepare(t, nil)
			today.run(t, "mod", "tidy")
			want := today.compiled(t)
			wantGo := readGoMod(t, filepath.Join(repo, dir, "go.mod")).Go.Version

			for cause, command := range map[string][]string{
				"a new OpenTelemetry":  {"mod", "tidy"},
				"a new query builder":  {"get", queryBuilder},
				"an engine's next SDK": {"get", daggerSDK + "@v1.999.0"},
			} {
				t.Run(cause, func(t *testing.T) {
					module := prepare(t, later)
					module.run(t, command...)
					module.run(t, "mod", "tidy")
					assert.Equal(t, want, module.compiled(t))
					assert.Equal(t, wantGo, readGoMod(t, filepath.Join(module.dir, "go.mod")).Go.Version)
				})
			}
		})
	}
}

// A replace directive silently overrides the required version, so an upgrade that misses a directive has no effect.
func TestModulesPinTheSDKOfTheirEngineVersion(t *testing.T) {
	t.Parallel()
	required := map[string]string{}
	for _, requirement := range readGoMod(t, filepath.Join(repo, "go.mod")).Require {
		required[requirement.Mod.Path] = requirement.Mod.Version
	}
	for name, dir := range daggerModules {
		replaced := map[string]string{}
		for _, replace := range readGoMod(t, filepath.Join(repo, dir, "go.mod")).Replace {
			replaced[replace.Old.Path] = replace.New.Version
		}
		assert.Equal(t, required[daggerSDK], engineVersion(t, dir), name)
		assert.Equal(t, required[daggerSDK], replaced[daggerSDK], name)
		assert.Equal(t, required[queryBuilder], replaced[queryBuilder], name)
	}
}

// Every new engine compiles these packages before the first step.
func TestModulesImportsStayLight(t *testing.T) {
	t.Parallel()
	const limit = 110
	// The generated code takes the place of the stand-in, which imports the SDK.
	args := append([]string{"list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", "."},
		generatedImports...)
	packages := slices.DeleteFunc(strings.Fields(goModule{dir: repo}.run(t, args...)), func(path string) bool {
		return strings.HasPrefix(path, "dagger/kiln") || strings.HasPrefix(path, daggerSDK)
	})
	assert.LessOrEqual(t, len(packages), limit, "weigh each new import against the time of the first call")
	for _, path := range packages {
		assert.NotRegexp(t, `grpc|protobuf|golang.org/x/net`, path)
	}
}

// engineVersion is the minimum version of Dagger for the module in a directory of the checkout.
func engineVersion(t *testing.T, dir string) string {
	t.Helper()
	config, err := files.ReadJSON[struct{ EngineVersion string }](filepath.Join(repo, dir, "dagger.json"))
	require.NoError(t, err)
	return config.EngineVersion
}

func TestDaggerGeneratesCodeFromThePinnedModules(t *testing.T) {
	daggerCall(t, repo)
	clone := cloneOfKiln(t)
	for name, dir := range daggerModules {
		module := goModule{dir: filepath.Join(clone, dir)}
		log := cmd("dagger", "--progress=plain", "-vv", "develop").in(module.dir).run(t)
		assert.NotContains(t, log, "finding module for package", name)

		var imported []string
		for _, path := range []string{"dagger.gen.go", "internal/dagger/dagger.gen.go"} {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(module.dir, path), nil, parser.ImportsOnly)
			require.NoError(t, err)
			for _, spec := range file.Imports {
				path := strings.Trim(spec.Path.Value, `"`)
				host, _, _ := strings.Cut(path, "/")
				if strings.Contains(host, ".") {
					imported = append(imported, path)
				}
			}
		}
		assert.Subset(t, generatedImports, imported, name)

		before := readGoMod(t, filepath.Join(repo, dir, "go.mod"))
		after := readGoMod(t, filepath.Join(module.dir, "go.mod"))
		assert.Equal(t, before.Go.Version, after.Go.Version, name)
		assert.Subset(t, requiredModules(before), requiredModules(after), name)
	}
}

// requiredModules omits the versions, because a later engine may raise the versions to its own minimums.
func requiredModules(file *modfile.File) (paths []string) {
	for _, requirement := range file.Require {
		paths = append(paths, requirement.Mod.Path)
	}
	return paths
}
