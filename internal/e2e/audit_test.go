package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
)

// failedChecks runs `kiln verify` and returns the findings of each check that failed.
func failedChecks(t *testing.T, tree string, flags ...string) map[string]string {
	t.Helper()
	out, exit := kiln(append([]string{"verify", tree, "--json"}, flags...)...).exec(t).Output()
	var report audit.Report
	require.NoError(t, json.Unmarshal(out, &report), "%v", exit)
	assert.Equal(t, report.Passed, exit == nil)
	failed := map[string]string{}
	for _, result := range report.Checks {
		if result.Status == audit.Failed {
			failed[result.Name] = strings.Join(result.Findings, "\n")
			assert.NotEmpty(t, result.Remedy)
		}
	}
	return failed
}

// defect is a shell script that damages a copy of a tree. In the script, `add ARCHIVE CODE FLAGS...` compiles C code
// into an archive, and `shared NAME CODE FLAGS...` compiles C code into a shared library.
type defect struct {
	check, finding, script string
	// editManifest, if set, changes the manifest of the copy.
	editManifest func(*manifest.Manifest)
}

const defectTools = `set -e
add() {
	a=$1; c=$2; shift 2
	echo "$c" | ${CC:-gcc} -O2 -fPIC -x c -c - -o "$TEMP/extra.o" "$@"
	ar q "lib/$a" "$TEMP/extra.o" 2>/dev/null
}
shared() { a=$1; c=$2; shift 2; echo "$c" | gcc -shared -fPIC -x c - -x none -o "lib/$a" "$@"; }
`

// checkAuditCatches expects each defect to fail its own check and no other check. The manifest is rewritten after each
// script, as if the build had produced the defect.
func checkAuditCatches(t *testing.T, original string, defects map[string]defect, flags ...string) {
	t.Helper()
	require.Empty(t, failedChecks(t, original, flags...))
	for name, d := range defects {
		t.Run(name, func(t *testing.T) {
			tree, m := filepath.Join(t.TempDir(), "a tree"), readManifest(t, original)
			require.NoError(t, os.CopyFS(tree, os.DirFS(original)))
			cmd("sh", "-c", defectTools+d.script).with("TEMP=" + t.TempDir()).in(tree).run(t)
			if d.editManifest != nil {
				d.editManifest(&m)
			}
			if d.check != audit.Files {
				require.NoError(t, m.Write(tree))
			}
			failed := failedChecks(t, tree, flags...)
			assert.Regexp(t, d.finding, failed[d.check])
			assert.Len(t, failed, 1, "%q", failed)
		})
	}
}

func TestAuditCatchesEachDefectOfAStaticTree(t *testing.T) {
	t.Parallel()
	tree, log := kiln("build-llama", "--source", smallLlama(t)).build(t)
	assert.Regexp(t, `\nbuilt +llama.cpp from a directory; static libraries\n`+
		`runs on +linux/amd64 avx2; glibc 2.28; GLIBCXX 3.4.30\n`+
		`size +\S+ MB: .*\naudit +10 passed, 3 skipped\nccache +ggml: C \d/2.*\nccache +llama: .*\n`+
		`note +llama.cpp's version is unknown.*\ntime +\S+ s\n`, log)
	const sum = "void sum(float * restrict a, float * b) { for (int i = 0; i < 64; i++) a[i] += b[i]; }"
	baseline := func(m *manifest.Manifest) { m.Request.CPU = "baseline" }
	checkAuditCatches(t, tree, map[string]defect{
		"changed, missing and added": {
			check: "files", finding: `^include/ggml.h differs\ninclude/llama.h is missing\nlib/new was added$`,
			script: "echo >> include/ggml.h; rm include/llama.h; touch lib/new",
		},
		"a truncated archive": {
			check: "files", finding: "libllama.a: the archive is cut off",
			script: "truncate -s -100 lib/libllama.a",
		},
		"another architecture": {
			check: "architecture", finding: "libllama.a is for linux/arm64",
			script: "CC=aarch64-linux-gnu-gcc add libllama.a 'int x;'",
		},
		"tuned for the builder": {
			check: "cpu", finding: "libllama.a has AVX-512",
			script: "add libllama.a '" + sum + "' -O3 -march=znver2 -mavx512f",
		},
		"no AVX, but BMI2": {
			check: "cpu", finding: "^lib/libllama.a has AVX2 instructions, which a CPU of level baseline lacks$",
			script:       "rm lib/libggml-cpu.a; add libllama.a 'long shift(long a, int b) { return a << b; }' -mbmi2",
			editManifest: baseline,
		},
		"SIMD lost": {
			check: "cpu", finding: "has no AVX instruction",
			script: "rm lib/libggml-cpu.a; add libggml-cpu.a '" + sum + "'",
		},
		"GLIBC_2.38": {
			check: "floor", finding: "libllama.a needs version 2.38 of glibc",
			script: "add libllama.a 'long __isoc23_strtol(); long f(void) { return __isoc23_strtol(); }'",
		},
		"a later libstdc++": {
			check: "floor", finding: "needs GLIBCXX 3.4.32",
			script: "add libllama.a 'void _ZSt21ios_base_library_initv(void); " +
				"void f(void) { _ZSt21ios_base_library_initv(); }'",
		},
		"a build path": {
			check: "build-paths", finding: "/home/ci/kiln/work/0/src/",
			script: `add libllama.a 'const char * file = "/home/ci/kiln/work/0/src/llama/a.c";'`,
		},
		"a second ggml": {
			check: "ggml", finding: "ggml_mul is defined in lib/libggml-base.a and in lib/libwhisper.a",
			script: "cp lib/libggml-base.a lib/libwhisper.a",
		},
		"two OpenMP runtimes": {
			check: "openmp", finding: "libggml-cpu.a uses libgomp, and lib/libllama.a uses libomp",
			script: "add libllama.a 'void __kmpc_fork_call(void); void f(void) { __kmpc_fork_call(); }'",
		},
	})
	checkAuditCatches(t, tree, map[string]defect{
		"link order": {
			check: "consumer", finding: "(?s)^through pkg-config: .*undefined reference",
			script: "add libggml-base.a 'void ggml_late(void) {}'; " +
				"add libllama.a 'void ggml_late(void); void llama_a(void) { ggml_late(); }'; " +
				"sed -i '/^Libs/d' lib/pkgconfig/*.pc; " +
				"echo 'Libs: -L${libdir} -lggml-base -lggml-cpu -lggml -lllama -lgomp -lstdc++' " +
				">> lib/pkgconfig/llama.pc",
		},
		"lost headers": {
			check: "consumer", finding: "(?s)^through cmake: .*llama.h: No such file",
			script: "rm include/llama.h",
		},
		"a crash": {
			check: "consumer", finding: "through-cmake.*: signal: illegal instruction",
			script: "add libggml-cpu.a 'int ggml_graph_compute_with_ctx() { __builtin_trap(); }'; " +
				"ar d lib/libggml-cpu.a ggml-cpu.c.o",
			editManifest: baseline,
		},
	}, "--run", "--toolchain", "system")
}

func TestAuditCatchesEachDefectOfASharedTree(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t), "--shared").build(t)
	checkAuditCatches(t, tree, map[string]defect{
		"the builder's glibc": {
			check: "floor", finding: "needs version 2.36 of glibc, and the minimum version is 2.28",
			script: "shared libx.so 'unsigned arc4random(void); int f(void) { return arc4random(); }'",
		},
		"RUNPATH names the build directory": {
			check: "search-paths", finding: "libx.so looks for libraries in /tmp/build",
			script: "shared libx.so '' -Wl,-rpath,/tmp/build",
		},
		"a library that is not found": {
			check: "libraries", finding: "libx.so needs libggml.so.0",
			script: "shared libx.so '' -Llib -Wl,--no-as-needed -lggml",
		},
		"a library on no list": {
			check: "libraries", finding: "needs libssl.so.3",
			script: "shared libx.so '' -Wl,--no-as-needed -lssl",
		},
		"a hidden ggml": {
			check: "ggml", finding: "ggml_init is defined in .* and in lib/libx.so",
			script: "shared libx.so 'void ggml_init(void) {}' -fvisibility=hidden",
		},
	})
}

func TestHeavyAuditCatchesEachDefectOfGPUCodeAndOfMacOS(t *testing.T) {
	t.Parallel()
	cuda, _ := kiln("build-llama", "--source", smallLlama(t), "--cuda", "--gpu-archs", "80").build(t)
	archs := func(archs ...string) func(*manifest.Manifest) {
		return func(m *manifest.Manifest) { m.Request.GPUArchs = archs }
	}
	checkAuditCatches(t, cuda, map[string]defect{
		"no kernel image": {
			check: "gpu", finding: "^the cuda code lacks 90-real",
			editManifest: archs("80", "90-real"),
		},
		"one too many": {
			check: "gpu", finding: "has 80-virtual, which was not asked for",
			editManifest: archs("80-real"),
		},
	})
	checkAuditCatches(t, cuda, map[string]defect{
		"no driver's stub": {
			check: "consumer", finding: "undefined reference to `cu[A-Z]",
			script: "sed -i -E 's/ -lcuda( |$)/ /' lib/pkgconfig/*.pc",
		},
	}, "--run")

	macOS, _ := kiln("build-ggml", "--source", smallGGML(), "--platform", "darwin/arm64", "--shared").build(t)
	checkAuditCatches(t, macOS, map[string]defect{
		"a later macOS": {
			check: "floor", finding: "needs version 13.3 of macOS",
			editManifest: func(m *manifest.Manifest) { m.Minimum.MacOS = "12.0" },
		},
		"an absolute install name": {
			check: "search-paths", finding: "has the install name /b",
			script: installLocked(t, "clang") + "/bin/llvm-install-name-tool -id /b lib/libggml.0.1.0.dylib",
		},
	})
}

func TestFailedAuditFailsTheBuildUnlessItIsWaived(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	out := filepath.Join(t.TempDir(), "out")
	build := kiln("build-ggml", "--source", smallGGML(), "--cmake-args", "-DCMAKE_C_FLAGS=-mavx512f", "-o", out)
	message := finalError(t, build.fail(t))
	assert.Regexp(t, `failed +cpu\n +lib/libggml-cpu.a has AVX-512 .*\n +remedy: .*\n.*--waive`, message)
	assert.NoDirExists(t, out)
	assert.Regexp(t, `waived +cpu\n +lib/libggml-cpu.a has AVX-512`, build.withArgs("--waive", "cpu,consumer").run(t))
	assert.Regexp(t, `waived +cpu`, kiln("verify", out).run(t))
}

func TestVerifyRunsNothingOfATreeUnlessAsked(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	marker := filepath.Join(t.TempDir(), "ran")
	appendTo(t, tree, "lib/cmake/kiln/kiln-config.cmake", `file(TOUCH "`+marker+`")`)
	require.NoError(t, readManifest(t, tree).Write(tree))
	withCRLF := strings.ReplaceAll(testkit.Read(t, tree, manifest.Path), "\n", "\r\n")
	testkit.Write(t, tree, map[string]string{manifest.Path: withCRLF})

	assert.Regexp(t, `skipped +consumer .*needs --run`, kiln("verify", tree).with("PATH=").run(t))
	assert.NoFileExists(t, marker)
	assert.Regexp(t, `passed +consumer\n`, kiln("verify", tree, "--run").run(t))
	assert.FileExists(t, marker)
	assert.Contains(t, kiln("verify", t.TempDir()).fail(t), "give the output of a build by kiln")
}
