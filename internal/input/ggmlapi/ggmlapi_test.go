package ggmlapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func fsOf(contents map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

var ggml = fsOf(map[string]string{
	"include/ggml.h":  "enum ggml_type { GGML_TYPE_F32 };\nvoid ggml_old(void); // ggml_removed is gone\n",
	"src/ggml-impl.h": "void ggml_private(void);\n",
})

func missing(t require.TestingT, contents map[string]string) []Use {
	engine := Engine{Source: fsOf(contents), Files: []string{"src/*.cpp"}, Macros: []string{"UPSTREAM"}}
	uses, err := engine.Missing(ggml)
	require.NoError(t, err)
	return uses
}

// In each snippet, @ stands for a name that ggml lacks. Missing must report the name in uses, and not in others.
var (
	uses = []string{
		"x = @(a);", "return @;", "case @:", "f(a, @);", "@(ctx);", "const @ * p;",
		"auto f = @;", "if (a) @(b);", "} @(b);",
		"if (a && @(b)) {}", "enum own { A = @ };", "x = 1'000 + @('\"');", "#ifdef UPSTREAM\n@();\n#endif",
		"#if !defined(UPSTREAM)\n#else\n@();\n#endif", "#if 0\n#elif defined UPSTREAM\n@();\n#endif",
		"#ifndef GUARD_H\n#define GUARD_H\n@();\n#endif",
		"#ifdef A\n#ifdef B\n#endif\n#endif\n@();", "s = R\"x(\")x\"; @();",
	}
	others = []string{
		"// @();", "/* a\n@(); */", "// a \\\n@();", `s = "\" @()";`, "s = R\"(\n\" @();\n)\";",
		"#define LATER \\\n @()",
		"#ifdef GGML_USE_CUDA\n@();\n#endif", "#ifdef GGML_USE_CUDA\n#else\n@();\n#endif",
		"#ifndef UPSTREAM\n@();\n#endif",
		"#if 0\n@();\n#endif", "#if 1\n#else\n@();\n#endif", "#ifdef @\n#endif", "#define @ 1\nf(@);",
		"x.@(); y->@();",
		"f(@(1));\nstatic inline ggml_type * @(int a) {}", "std::vector<int> @(int);\nf(@);", "struct @ {};\n@ x;",
		"enum class own : int { A, @ };\nf(@);", "typedef struct { int a; } @;\n@ x;", "int a, @ = 1;\nf(@);",
		"#ifdef A\nvoid @();\n#endif\n@();", "using @ = int;\n@ x;", "bool\n@(int);\nf(@);",
	}
)

func TestMissingNamesAreTheUsesInCompiledCode(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "byte order mark")
		text += "#include \"ggml.h\"\nggml_old(GGML_TYPE_F32); ggml_private();\n"
		var want []Use
		for i, form := range rapid.SliceOf(rapid.SampledFrom(slices.Concat(uses, others))).Draw(t, "forms") {
			name := fmt.Sprintf("ggml_new_%04d", i)
			if slices.Contains(uses, form) {
				before, _, _ := strings.Cut(form, "@")
				want = append(want, Use{name, "src/a.cpp", 1 + strings.Count(text+before, "\n")})
			}
			text += strings.ReplaceAll(form, "@", name) + "\n"
		}
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		assert.Equal(t, want, missing(t, map[string]string{"src/a.cpp": text}))
	})
}

func TestAnyTextCanBeRead(t *testing.T) {
	pieces := []string{
		"#", "if", "else", "endif", "include", "define", " ", "\n", `"`, "'", `R"(`, "/*", "\\", "{", "enum", "\xff",
	}
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		assert.Empty(t, missing(t, map[string]string{"src/a.cpp": text}))
	})
}

func TestHeadersCountOnlyWhereTheyAreIncluded(t *testing.T) {
	want := []Use{{"ggml-ext.h", "src/a.cpp", 6}, {"ggml_removed", "src/core/used.h", 2}}
	assert.Equal(t, want, missing(t, map[string]string{
		"src/a.cpp": "#ifndef UPSTREAM\n#include \"fork.h\"\n#include \"core/used.h\"\n#endif\n" +
			"#include \"core/used.h\"\n#include <ggml-ext.h>\n" +
			"#include \"../ggml/src/ggml-impl.h\"\nf(GGML_FROM_CMAKE);",
		"src/core/used.h":      "#include \"used.h\"\nggml_removed();",
		"src/fork.h":           "ggml_fork();",
		"src/unused.h":         "ggml_unused();",
		"ggml/src/ggml-impl.h": "void ggml_removed(void);",
		"CMakeLists.txt":       "add_definitions(-DGGML_FROM_CMAKE=1)",
	}))
}
