package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/ggmlapi"
)

func TestVersionsThatDoNotStackAreRefusedBeforeGGMLIsCompiled(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	for _, test := range []struct{ short, file, code, want string }{
		{
			short: "whisper", file: "examples/common.cpp", code: "int newest() { return GGML_TYPE_Q2_0; }",
			want: "GGML_TYPE_Q2_0 (examples/common.cpp:8)",
		},
		{
			short: "sd", file: "src/ggml_extend.h", code: "void f() { ggml_mul_mat_set_prec(0, 0); }",
			want: "ggml_mul_mat_set_prec (src/ggml_extend.h:12)",
		},
	} {
		flags := stackFlags(t, smallGGML(), "883")
		appendTo(t, flags[slices.Index(flags, "--"+test.short+"-source")+1], test.file, test.code)
		log := kiln(append(flags, "-o", t.TempDir())...).fail(t)
		assert.Contains(t, finalError(t, log), test.want)
		assert.Contains(t, finalError(t, log), "--llama-ref and --"+test.short+"-ref")
		assert.NotContains(t, log, "[ggml]")
	}
}

func TestVersionCheckCanBeWaivedWhereItIsWrong(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "650")[:5]
	flags = append(flags, "--engines", "whisper")
	appendTo(t, flags[4], "src/whisper.cpp", "#define IGNORE(name)\nIGNORE(ggml_never_compiled)")
	assert.Contains(t, kiln(append(flags, "-o", t.TempDir())...).fail(t), "add --waive versions")

	tree, log := kiln(append(flags, "--waive", "versions")...).build(t)
	assert.Regexp(t, `warning: this whisper.cpp needs .*\n.*ggml_never_compiled`, log)
	assert.Equal(t, []string{"versions"}, readManifest(t, tree).Request.Waived)
	kiln("verify", tree).run(t)
}

// ggml's tests and examples act as the engine, because they are a lot of real code written for one ggml version.
func TestVersionCheckAgreesWithTheCompilerOnRealCode(t *testing.T) {
	t.Parallel()
	programs := []string{"tests/*.c*", "examples/*.cpp", "examples/*/*.cpp"}
	check := func(written, chosen string, files ...string) (names []string) {
		// Leave out include/ and src/, because those directories would be the engine's own copy of ggml.
		source := t.TempDir()
		for _, dir := range []string{"tests", "examples"} {
			require.NoError(t, os.Symlink(filepath.Join(realGGML(t, written), dir), filepath.Join(source, dir)))
		}
		uses, err := ggmlapi.Engine{Source: os.DirFS(source), Files: files}.Missing(os.DirFS(realGGML(t, chosen)))
		require.NoError(t, err)
		for _, use := range uses {
			names = append(names, use.Name)
		}
		return names
	}
	for _, version := range ggmlVersions {
		assert.Empty(t, check(version, version, programs...), version)
	}

	const file = "tests/test-backend-ops.cpp"
	log := cmd("/usr/bin/g++", "-fsyntax-only", "-I"+filepath.Join(realGGML(t, "0.17.0"), "include"),
		filepath.Join(realGGML(t, "1.1.1"), file)).with("LC_ALL=C").fail(t)
	var undeclared []string
	notDeclared := regexp.MustCompile(`error: '((?i:ggml)_\w+)' was not declared`)
	for _, match := range notDeclared.FindAllStringSubmatch(log, -1) {
		undeclared = append(undeclared, match[1])
	}
	require.NotEmpty(t, undeclared)
	slices.Sort(undeclared)
	assert.Equal(t, slices.Compact(undeclared), check("1.1.1", "0.17.0", file))
}

// The default refs are the only combination that is known to build as a stack.
func TestExamplesNameOnlyVersionsThatStack(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(repo, "docs", "*.md"))
	require.NoError(t, err)
	text := kiln("--help").run(t) + kiln("build-stack", "--help").run(t)
	for _, page := range append(pages, filepath.Join(repo, "README.md")) {
		text += testkit.Read(t, page)
	}
	examples := regexp.MustCompile(`(?:kiln|call|:) build-stack .*`).FindAllString(text, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		for _, engine := range registry.Engines.OnGGML() {
			_, rest, found := strings.Cut(example, "--"+engine.OnGGML.Short+"-ref ")
			if found {
				assert.Equal(t, engine.Ref, strings.Fields(rest)[0], example)
			}
		}
	}
}
