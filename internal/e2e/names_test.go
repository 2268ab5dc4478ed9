package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/e2e/testkit"
)

func TestNoSuffixOrSingleLibraryTakesTheNameOfAnUpstreamLibrary(t *testing.T) {
	t.Parallel()
	// Variants for Arm have dots, which no suffix has, and kiln builds for none of the other processors.
	declared := regexp.MustCompile(`(?m)^\s*ggml_add_(?:backend|cpu_backend_variant)\((\w+)[ )]`)
	otherProcessor := regexp.MustCompile(`^(power|riscv|z1|arch)`)
	refused := []string{"base", "common", "common-base", "server-impl", "cpu-acme"}
	text := testkit.Read(t, realGGML(t, "1.1.1"), "src/CMakeLists.txt")
	for _, match := range declared.FindAllStringSubmatch(text, -1) {
		if !otherProcessor.MatchString(match[1]) {
			refused = append(refused, strings.ToLower(match[1]))
		}
	}
	require.Subset(t, refused, []string{"cpu", "cuda", "haswell"})
	for _, name := range refused {
		for _, flags := range []string{"--shared --lib-suffix ", "--single-library ggml-"} {
			assert.Len(t, cmdline.Resolve(t, "build-llama "+flags+name).Problems, 1, flags+name)
		}
	}
	for _, flags := range []string{"--shared --lib-suffix acme-cuda", "--single-library llama-all"} {
		cmdline.Valid(t, "build-llama "+flags)
	}
}

func TestHeavyProgramCanHaveItsOwnCopyOfAVendoredLibrary(t *testing.T) {
	t.Parallel()
	// kiln knows the first name, and finds the second from its directory.
	source := testkit.Write(t, smallLlama(t), map[string]string{"vendor/hash/hash.cpp": `extern "C" {
			[[gnu::noipa]] int sha256_hash() { return 1; }
			[[gnu::noipa]] int blake3_hash() { return 1; }
		}
		int vendor_hash_one() { return sha256_hash() * BLAKE3; }`})
	appendTo(t, source, "vendor/hash/CMakeLists.txt",
		`target_compile_definitions(vendor-hash PRIVATE "BLAKE3=$<IF:$<BOOL:${BUILD_SHARED_LIBS}>,1,blake3_hash()>")`)
	dir := testkit.Write(t, t.TempDir(), map[string]string{"main.cpp": `#include <mtmd.h>
		#include <cstdio>
		extern "C" int sha256_hash() { return 7; }
		extern "C" int blake3_hash() { return 8; }
		int main() { std::printf("%d %d %d", int(mtmd_area(2)), sha256_hash(), blake3_hash()); }`})
	for _, shared := range []string{"--shared=false", "--shared"} {
		tree, _ := kiln("build-llama", "--source", source, shared).build(t)
		consumer{tree: tree}.expect(t, "4 7 8", filepath.Join(dir, "main.cpp"), "mtmd")
	}
}

func TestGGMLFromALockedCommitKnowsTheCommitAndItsTag(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	appendTo(t, source, "src/ggml.c", "const char * fixture_commit(void) { return GGML_COMMIT; }")
	appendTo(t, source, "src/CMakeLists.txt",
		`target_compile_definitions(ggml-base PRIVATE GGML_COMMIT="commit ${GGML_BUILD_COMMIT}.")`)
	commit := testkit.Commit(t, source)
	testkit.Git(t, source, "tag", "v1.2.3")
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"kiln.toml": "[sources.ggml]\nrepo = '" + source + "'\nref = '" + commit + "'\n[targets.linux]\nbuild = 'ggml'",
	})
	out, _ := kiln("build").in(dir).build(t)
	tree := filepath.Join(out, "linux")
	assert.Contains(t, testkit.Read(t, dir, "kiln.lock"), "v1.2.3")
	assert.Equal(t, []string{"v1.2.3"}, readManifest(t, tree).Sources[0].Tags)
	assert.Contains(t, testkit.Read(t, tree, "lib", "libggml-base.a"), "commit "+commit[:7]+".")
}
