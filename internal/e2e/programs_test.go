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
)

var glibc = regexp.MustCompile(`^lib(c|m|dl|rt|pthread)\.so`)

// runIsolated runs a tree's program with an empty environment. runIsolated checks that the program loads libraries only
// from the tree, from glibc and from dirs. The first of dirs becomes LD_LIBRARY_PATH.
func runIsolated(t *testing.T, tree, name string, dirs ...string) string {
	t.Helper()
	exe, env := filepath.Join(tree, "bin", name), []string{"env", "-i"}
	if len(dirs) > 0 {
		env = append(env, "LD_LIBRARY_PATH="+dirs[0])
	}
	checkRunPath(t, exe)
	loaded := cmd(env...).withArgs("/usr/bin/ldd", exe).run(t)
	for _, match := range regexp.MustCompile(`(\S+) => (.*)`).FindAllStringSubmatch(loaded, -1) {
		isInDir := func(dir string) bool { return strings.HasPrefix(match[2], dir+"/") }
		allowed := slices.ContainsFunc(append(dirs, tree), isInDir)
		assert.True(t, allowed || glibc.MatchString(match[1]), "%s loads %s", name, match[0])
	}
	return cmd(append(env, exe)...).in(t.TempDir()).run(t)
}

func TestProgramsRunFromAMovedTreeWithNoToolchain(t *testing.T) {
	for name, flags := range map[string][]string{"static": nil, "shared": {"--shared"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := map[string]string{
				"llama-cli":           "20, 1 back ends",
				"llama-server":        "20, 1 back ends",
				"llama-diffusion-cli": "16, 1 back ends",
				"whisper-cli":         "agrees: 1",
				"sd-cli":              "names of 127",
			}
			tree, log := kiln(slices.Concat(stackFlags(t, smallGGML(), "650"), flags,
				[]string{"--programs", "llama-cli,llama-server,llama-diffusion-cli,whisper-cli,sd-cli"})...).build(t)
			checkTree(t, tree)
			assert.Len(t, testkit.List(t, filepath.Join(tree, "bin")), len(want))
			assert.NotContains(t, log, "whisper-bench")
			for program, text := range want {
				assert.Contains(t, runIsolated(t, tree, program), text)
			}
			assert.FileExists(t, filepath.Join(tree, "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION"))
		})
	}
}

func TestProgramIsFoundByItsFileNameAndNeedsNoOpenMP(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t), "--programs", "llama", "--no-openmp").build(t)
	assert.Contains(t, runIsolated(t, tree, "llama"), "20, 1 back ends")
	assert.NoFileExists(t, filepath.Join(tree, "lib/runtime/libgomp.so.1"))
	assert.NotContains(t, consumer{tree: tree}.pkgConfig(t, "--libs", "llama"), "-lgomp")
}

func TestUnknownProgramListsTheChoicesBeforeGGMLIsCompiled(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	source := llamaSource(t, "2025", smallGGML())
	log := kiln("build-llama", "--source", source, "--programs", "llama-sever", "-o", t.TempDir()).fail(t)
	assert.Contains(t, log, "has no program llama-sever: choose from llama-cli, llama-diffusion-cli, llama-server\n")
	assert.NotContains(t, log, "[ggml]")
}

func TestHeavyCUDARuntime(t *testing.T) {
	build := func(t *testing.T, flags ...string) (tree, toolkit, driver string) {
		t.Parallel()
		tree, _ = kiln("build-llama", "--source", smallLlama(t), "--programs", "llama-diffusion-cli",
			"--cuda", "--gpu-archs", "80").withArgs(flags...).build(t)
		for _, name := range testkit.List(t, tree) {
			assert.NotContains(t, name, "libcuda.so")
		}
		toolkit = cudaToolkit(t, "12")
		return tree, toolkit, stubDriver(t, toolkit)
	}
	const program, want = "llama-diffusion-cli", "16, 2 back ends"

	t.Run("system", func(t *testing.T) {
		tree, toolkit, driver := build(t)
		exe := cmd(filepath.Join(tree, "bin", program))
		assert.Contains(t, exe.with("LD_LIBRARY_PATH="+driver).fail(t), "libcudart.so.12: cannot open")
		assert.Contains(t, exe.with("LD_LIBRARY_PATH="+driver+":"+cudaLibraries(toolkit)).run(t), want)
	})
	t.Run("bundle", func(t *testing.T) {
		tree, _, driver := build(t, "--cuda-runtime", "bundle", "--shared")
		assert.Contains(t, runIsolated(t, tree, program, driver), want)
		assert.FileExists(t, filepath.Join(tree, "share/licenses/cuda/LICENSE"))
	})
	t.Run("pip", func(t *testing.T) {
		tree, toolkit, driver := build(t, "--cuda-runtime", "pip", "--shared")
		sitePackages := filepath.Dir(tree)
		for library, wheel := range map[string]string{
			"libcudart.so.12": "cuda_runtime", "libcublas.so.12": "cublas", "libcublasLt.so.12": "cublas",
		} {
			dir := filepath.Join(sitePackages, "nvidia", wheel, "lib")
			require.NoError(t, os.MkdirAll(dir, 0o755))
			require.NoError(t, os.Symlink(filepath.Join(cudaLibraries(toolkit), library), filepath.Join(dir, library)))
		}
		assert.Contains(t, runIsolated(t, tree, program, driver, sitePackages), want)
	})
}

func TestUnknownTestProgramIsRefusedBeforeGGMLIsCompiled(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"`build-llama --programs` for the tests in llama.cpp": {"build-ggml", smallLlama(t), "test-backend-ops"},
		"no program test-backend-op: choose from gpt-2-alloc": {"build-ggml", realGGML(t, "1.1.1"), "test-backend-op"},
		"llama-ui-embed, test-backend-ops, test-quantize-fns": {"build-llama", roughLlama(t), "test-quantize"},
	} {
		log := kiln(args[0], "--source", args[1], "--programs", args[2], "-o", t.TempDir()).fail(t)
		assert.Contains(t, log, want)
		assert.NotContains(t, log, "[ggml]")
	}
}

func TestHeavyAllProgramsLeavesOutGeneratorsAndTests(t *testing.T) {
	t.Parallel()
	flags := stackFlags(t, smallGGML(), "650")
	testkit.Write(t, flags[2], map[string]string{"tools/embed.cpp": "int main() {}\n"})
	// One generator writes a source, one runs in a custom target, and llama-server is only built before llama-cli.
	appendTo(t, flags[2], "tools/CMakeLists.txt", `add_executable(llama-gen embed.cpp)
		add_custom_command(OUTPUT made.cpp COMMAND llama-gen COMMAND ${CMAKE_COMMAND} -E touch made.cpp)
		add_library(made STATIC made.cpp)
		add_executable(llama-ui-embed embed.cpp)
		add_custom_target(llama-ui-assets COMMAND llama-ui-embed)
		add_dependencies(llama-server made llama-ui-assets)
		add_dependencies(llama-cli llama-server)`)
	tree, log := kiln(flags...).withArgs("--programs", "all").build(t)
	assert.Equal(t,
		[]string{"llama", "llama-cli", "llama-diffusion-cli", "llama-server", "sd-cli", "whisper-bench", "whisper-cli"},
		testkit.List(t, filepath.Join(tree, "bin")))
	assert.Contains(t, runIsolated(t, tree, "whisper-cli"), "agrees: 1")
	assert.Contains(t, log, "programs have no HTTPS")
}

// embedWebUI makes the fixture's server embed the only file of its web UI.
func embedWebUI(t *testing.T, source string) {
	t.Helper()
	appendTo(t, source, "tools/server/CMakeLists.txt", `file(GLOB pages ../ui/dist/*)
		file(READ ${pages} page)
		file(WRITE ${CMAKE_BINARY_DIR}/ui.cpp "extern const char page[] = \"${page}\";")
		target_sources(llama-server PRIVATE ${CMAKE_BINARY_DIR}/ui.cpp)
		target_link_options(llama-server PRIVATE LINKER:--undefined=page)`)
}

func TestHeavyWebUIIsEmbeddedAndHashed(t *testing.T) {
	t.Parallel()
	const page = "<p>a page of the user's</p>"
	source, ui := smallLlama(t), testkit.Write(t, t.TempDir(), map[string]string{"index.html": page})
	build := kiln("build-llama", "--source", source, "--programs", "llama-server", "--web-ui", ui)
	assert.Contains(t, build.withArgs("-o", t.TempDir()).fail(t), "this version has no tools/ui")

	testkit.Write(t, source, map[string]string{"tools/ui/dist/old.html": "replaced"})
	assert.Contains(t, build.withArgs("-o", t.TempDir()).fail(t), "no program has the web UI's index.html")
	embedWebUI(t, source)
	tree, _ := build.build(t)
	assert.Contains(t, testkit.Read(t, tree, "bin", "llama-server"), page)
	assert.FileExists(t, filepath.Join(source, "tools/ui/dist/old.html"))

	again := kiln("reproduce", tree, "--source", source)
	assert.Contains(t, again.fail(t), "--web-ui: the original was built from the user's own copy")
	assert.Contains(t, again.withArgs("--web-ui", ui).run(t), "identical")
	take := takeAsBuilt(t, build, tree)
	appendTo(t, ui, "index.html", "edited")
	assert.Contains(t, take.fail(t), "was built with another web UI")
	assert.Contains(t, again.withArgs("--web-ui", ui).fail(t), "this web UI has the hash")
}

func TestHeavyCommitReportsItsBuildNumberHoweverItIsNamed(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	commit := testkit.Commit(t, source)
	build := kiln("build-llama", "--repo", source, "--programs", "llama-cli")
	untagged, log := build.withArgs("--ref", commit).build(t)
	assert.Contains(t, log, "llama.cpp's version is unknown")

	testkit.Git(t, source, "tag", "--annotate", "--message=build", "b5000")
	testkit.Git(t, source, "tag", "v0.4.1")
	check := func(want string, flags ...string) {
		tree, log := build.withArgs(flags...).build(t)
		assert.Contains(t, runIsolated(t, tree, "llama-cli"), want+"-"+commit[:9], flags)
		assert.NotContains(t, log, "version is unknown")
	}
	check("b5000", "--ref", commit)
	check("b5000", "--ref", "v0.4.1")
	check("b7", "--ref", "main", "--llama-version", "b7")
	assert.Contains(t, kiln("reproduce", untagged, "--yes").run(t), "identical", "the tags came after that build")

	require.NoError(t, os.Rename(source, source+".unreachable"))
	check("b5000", "--ref", commit)
}
