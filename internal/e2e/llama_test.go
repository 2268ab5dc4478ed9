package e2e

import (
	"debug/elf"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// llamaCase is a build of the llama.cpp fixture. more lists the libraries that only this build has.
type llamaCase struct {
	name, year, ggml string
	flags, more      []string
	https            string
}

func TestLlamaConsumerLinksEveryLibrary(t *testing.T) {
	checkLlamaConsumer(t, []llamaCase{
		{"2026 static", "2026", smallGGML(), []string{"--openssl"}, []string{"llama-common-base", "vendor-hash"}, "1"},
		{"2025 shared", "2025", smallGGML(), []string{"--shared", "--openssl"}, nil, "1"},
	})
}

func checkLlamaConsumer(t *testing.T, cases []llamaCase) {
	t.Helper()
	t.Parallel()
	common := []string{
		"cpp-httplib", "ggml", "ggml-base", "ggml-cpu", "llama", "llama-common", "mtmd", "server-context",
	}
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			source := llamaSource(t, test.year, test.ggml)
			tree, _ := kiln(append([]string{"build-llama", "--source", source, "--server"}, test.flags...)...).build(t)
			checkTree(t, tree, source)
			c := consumer{tree: tree}
			assert.ElementsMatch(t, append(test.more, common...), c.libraries(t))
			c.checkComplete(t)
			c.expect(t, "build b0-unknown, work 20, area 9, answer 42, https "+test.https+", 1 back ends",
				testdata("consumers", "llama-all.cpp"), c.libraries(t)...)
			c.expect(t, "square 9", testdata("consumers", "llama.c"), "llama")

			flags := c.pkgConfig(t, "--cflags", "server-context")
			for _, header := range testkit.List(t, filepath.Join(tree, "include", "llama.cpp")) {
				path := filepath.Join(tree, "include", "llama.cpp", header)
				cmd("/usr/bin/g++", "-fsyntax-only", "-w", "-xc++", path).withArgs(flags...).run(t)
			}
			shared, err := filepath.Glob(filepath.Join(tree, "lib", "*.so"))
			require.NoError(t, err)
			for _, library := range shared {
				checkRunPath(t, library)
			}
		})
	}
}

func checkRunPath(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	require.NoError(t, err)
	defer file.Close()
	rpath, _ := file.DynString(elf.DT_RPATH)
	assert.Empty(t, rpath, binary)
	runpath, _ := file.DynString(elf.DT_RUNPATH)
	require.Len(t, runpath, 1, binary)
	for dir := range strings.SplitSeq(runpath[0], ":") {
		assert.Regexp(t, `^\$ORIGIN`, dir, binary)
		assert.NotContains(t, dir, "stubs", binary)
	}
}

func TestLlamaTreeLayout(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t)).build(t)
	assert.Equal(t, testkit.Read(t, testdata("llama", "tree.txt")), strings.Join(testkit.List(t, tree), "\n")+"\n")

	m := readManifest(t, tree)
	assert.Equal(t, "build-llama", m.Request.Command)
	assert.Equal(t, "avx2", m.Request.CPU)
	assert.Len(t, m.Sources[0].SHA256, 64)
	assert.Equal(t, "cpu", m.Toolchain.Name)
	assert.NotEmpty(t, m.Toolchain.Lock.Packages)
}

func TestCompileDefinitionsAreQuotedInThePackages(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "src/CMakeLists.txt",
		`target_compile_definitions(llama PUBLIC "GREETING=\"${LLAMA_GREETING}\"")`)
	tree, _ := kiln("build-llama", "--source", source, "--cmake-args", `-DLLAMA_GREETING="it's a, b & c"`).build(t)
	program := testkit.Write(t, t.TempDir(), map[string]string{
		"main.c": "#include <stdio.h>\nint main(void) { puts(GREETING); }\n",
	})
	consumer{tree: tree}.expect(t, "it's a, b & c\n", filepath.Join(program, "main.c"), "llama")
}
