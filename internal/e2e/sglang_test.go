package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// sglangSource returns the SGLang fixture in the "old" layout, whose kernel adds -march=native, or in the "new" layout.
func sglangSource(t testing.TB, layout string) string {
	t.Helper()
	dir := overlay(t, "sglang/base")
	kernel := map[string]string{"old": "sgl-kernel", "new": "python/sglang/kernels/aot"}[layout]
	require.NoError(t, os.CopyFS(filepath.Join(dir, kernel), os.DirFS(overlay(t, "sglang/kernel", "sglang/"+layout))))
	return dir
}

// installAll installs an output in the way that the documentation describes.
func installAll(t *testing.T, v venv, out string, more ...string) string {
	t.Helper()
	install := v.install("-r", filepath.Join(out, "requirements.txt"))
	return install.withArgs(glob(t, out, "*.whl")...).withArgs(more...).run(t)
}

func hasAVX512(t *testing.T) bool {
	t.Helper()
	return strings.Contains(testkit.Read(t, "/proc/cpuinfo"), "avx512_bf16")
}

// checkDataFiles checks that an installed SGLang has the data files that git would list, except the files that
// MANIFEST.in prunes.
func checkDataFiles(t *testing.T, v venv) {
	t.Helper()
	assert.Equal(t, "50 []\n", v.run(`import pathlib, sglang.multimodal_gen as m
print(m.pipeline["steps"], list(pathlib.Path(m.__file__).parents[1].glob("kernels/aot/**/*")))`).run(t))
}

// checkSGLang installs and tests the wheels in an environment that has only the torch that they were built against.
func checkSGLang(t *testing.T, out, python, version string) {
	t.Helper()
	_, kernel := unpackWheel(t, out, "sglang_kernel_cpu-0.4.*-"+wheelTags(python)+"-manylinux_2_2[4-8]_x86_64*.whl")
	code := cmd("objdump", "--disassemble", glob(t, kernel.Dir, "sgl_kernel/common_ops.*.so")[0]).run(t)
	assert.Positive(t, countMatches(`vfmadd\w+ps .*%zmm`, code))
	assert.Positive(t, countMatches(`tdpbf16ps +%tmm`, code))
	bundled := glob(t, kernel.Dir, "*.libs/*")
	require.Len(t, bundled, 1, "none of torch's libraries")
	assert.Contains(t, bundled[0], "libnuma-")
	assert.Contains(t, licenceText(t, kernel.Licences("libnuma")), "LESSER GENERAL PUBLIC LICENSE")
	for _, name := range []string{"llvm-openmp", "gperftools", "tbb", "libnuma", "numactl"} {
		assert.NotEmpty(t, licenceText(t, filepath.Join(out, "share", "licenses", name)), name)
	}

	addons, prefix := readManifest(t, out).Toolchain.Addons, filepath.Join(t.TempDir(), "torch")
	install := cmd(addons[len(addons)-1].InstallArgs(prefix)...)
	install.with("CONDA_PKGS_DIRS="+sharedCache.Packages(), "MAMBA_REGISTER_ENVS=false").run(t)
	v := newVenv(t, prefix, "--system-site-packages")
	installAll(t, v, out)
	checkDataFiles(t, v)
	const report = `import os, sglang; maps = open("/proc/self/maps").read()
preloaded = all(name in maps for name in ("omp", "tcmalloc", "tbbmalloc"))
print(sglang.__version__, os.environ["SGLANG_USE_CPU_ENGINE"], preloaded)`
	sourced := func(args ...string) string {
		return cmd(args...).under("bash", "-c", `source "$0" && exec "$@"`, filepath.Join(out, "sglang.env")).run(t)
	}
	assert.Equal(t, version+" 1 True\n", sourced(v.run(report).args...))
	assert.Contains(t, sourced("numactl", "--version"), "2.0")

	if !hasAVX512(t) {
		t.Log("this CPU cannot run the kernel, which was only disassembled")
		return
	}
	assert.Contains(t, sourced(v.run(`import sgl_kernel, torch; x = torch.ones(40); ops = torch.ops.sgl_kernel
print(ops.dot(x, 2 * x), ops.numa_nodes() > 0)`).args...), "80.0 True\n")
}

func TestHeavySGLangKernelHasAVX512AndAMXWhereUpstreamAsksForTheBuildersCPU(t *testing.T) {
	t.Parallel()
	// As in older releases, the kernel allows a range of torch versions, and an extra of the Python package pins one.
	source := sglangSource(t, "old")
	replaceIn(t, source, "sgl-kernel/pyproject_cpu.toml", "torch==2.10.0", "torch>=2.8.0")
	appendTo(t, source, "python/pyproject_cpu.toml", `[project.optional-dependencies]
srt_cpu = ["sglang-cpu[runtime_common]"]
runtime_common = ['torch==2.8.0; sys_platform == "darwin"', 'torch==2.10.0; sys_platform == "linux"']`)
	for _, name := range []string{"sgl-kernel/pyproject_cpu.toml", "python/pyproject_cpu.toml"} {
		testkit.Write(t, source, map[string]string{name: "\ufeff" + testkit.Read(t, source, name)}) // saved on Windows
	}
	testkit.Commit(t, source)
	testkit.Git(t, source, "tag", "v0.5.12")
	build := kiln("build-sglang", "--repo", source, "--version", "0.5.12")
	out, log := build.build(t)
	takeAsBuilt(t, build, out)
	assert.Contains(t, log, "the kernel asks for torch==2.10.0")
	checkSGLang(t, out, "3.12", "0.5.12")
	m := readManifest(t, out)
	assert.True(t, m.Request.Wheels.TorchFromConda)
	assert.Empty(t, m.Toolchain.Pip)
}

func replaceIn(t *testing.T, dir, name, old, replacement string) {
	t.Helper()
	text := testkit.Read(t, dir, name)
	require.Contains(t, text, old)
	testkit.Write(t, dir, map[string]string{name: strings.Replace(text, old, replacement, 1)})
}

// addToIndex copies a directory's wheels below root, so that a file server for root acts as a package index.
func addToIndex(t *testing.T, root, wheels string) {
	t.Helper()
	for _, archive := range glob(t, wheels, "*.whl") {
		project, _, _ := strings.Cut(filepath.Base(archive), "-")
		name := strings.ReplaceAll(project, "_", "-") + "/" + filepath.Base(archive)
		testkit.Write(t, root, map[string]string{name: testkit.Read(t, archive)})
	}
}

// serveIndex serves a directory's wheels as a package index that needs credentials. The returned URL includes the
// credentials.
func serveIndex(t *testing.T, wheels, token string) string {
	t.Helper()
	root := t.TempDir()
	addToIndex(t, root, wheels)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if testkit.Login("ci", token)(w, r) {
			http.FileServer(http.Dir(root)).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return withToken(server.URL, token)
}

// publishedWheels returns a directory with fakes of the wheels that the public indexes have.
func publishedWheels(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	const metadata = "Requires-Dist: sglang-kernel==0.4.7\nProvides-Extra: all\nRequires-Dist: torch; extra == 'all'\n"
	testkit.Wheel(t, dir, "sglang", "0.5.21", metadata, map[string]string{
		"sglang/__init__.py": "__version__ = 'published'",
	})
	for project, version := range map[string]string{
		"sglang": "0.5.22", "sglang-kernel": "0.4.7", "sglang-kernel-xpu": "0.2.0", "torch": "2.14.0+xpu",
	} {
		testkit.Wheel(t, dir, project, version, "", nil)
	}
	return dir
}

func checkWheelhouse(t *testing.T, out, version string, wheels ...string) {
	t.Helper()
	var found []string
	for _, archive := range glob(t, out, "*.whl") {
		found = append(found, strings.TrimSuffix(filepath.Base(archive), "-py3-none-any.whl"))
	}
	assert.Equal(t, wheels, found)
	v := newVenv(t, installLocked(t, "python3.12"))
	v.install("-r", filepath.Join(out, "requirements.txt")).run(t)
	assert.Equal(t, version+"\n", v.run("import sglang; print(sglang.__version__)").run(t))
	if len(readManifest(t, out).Sources) > 0 {
		checkDataFiles(t, v)
	}
}

func TestSGLangCUDAWheelhouseComesFromAPrivateIndex(t *testing.T) {
	t.Parallel()
	const token = "tok3n-s3cret"
	index := serveIndex(t, publishedWheels(t), token)
	build := kiln("build-sglang", "--from-env", "--index-url", index)
	out, log := build.with("BUILD_TYPE=cublas", "CFLAGS=-O1", "PIP_NO_INDEX=1").build(t)
	checkWheelhouse(t, out, "published", "sglang-0.5.21", "sglang_kernel-0.4.7", "torch-2.14.0+xpu")
	assert.NotContains(t, log+testkit.Read(t, out, manifest.Path)+testkit.Read(t, out, "requirements.txt"), token)

	assert.Contains(t, readSBOM(t, out), "sglang-kernel")
	takeAsBuilt(t, kiln("build-sglang", "--cuda", "--index-url", index), out)

	log = kiln("build-sglang", "--cuda", "--version", "0.1", "--index-url", index, "-o", out).fail(t)
	assert.Regexp(t, `(?s)No matching distribution found for sglang==0.1.*check the version`, finalError(t, log))
}

func TestHeavySGLangROCmAndIntelWheelhousesHaveTheirOwnPythonPackage(t *testing.T) {
	t.Parallel()
	source, wheels := sglangSource(t, "new"), publishedWheels(t)
	// A user's directory can have files that git would not list, and a platform-independent wheel must have no binary.
	testkit.Write(t, source, map[string]string{"python/sglang/multimodal_gen/stale.so": testkit.Read(t, "/bin/true")})
	flags := []string{"build-sglang", "--source", source, "--version", "0.5.21"}
	out, _ := kiln(append(flags, "--profile", "intel", "--wheelhouse", wheels)...).build(t)
	checkWheelhouse(t, out, "0.5.21", "sglang-0.5.21", "sglang_kernel_xpu-0.2.0", "torch-2.14.0+xpu")
	_, built := unpackWheel(t, out, "sglang-*.whl")
	assert.NoFileExists(t, built.Path("sglang", "multimodal_gen", "stale.so"))
	testkit.Wheel(t, wheels, "sglang-kernel-xpu", "0.3.0", "", nil)
	assert.Len(t, readManifest(t, out).Inputs["wheelhouse"], 64)
	reproduce := kiln("reproduce", out, "--source", source, "--wheelhouse", wheels, "--yes")
	assert.Contains(t, reproduce.run(t), "\nidentical\n")

	forROCm := t.TempDir()
	testkit.Wheel(t, forROCm, "torch", "2.11.0+rocm7.0", "", nil)
	indexes := []string{"--index-url", serveIndex(t, wheels, "x"), "--torch-index-url", serveIndex(t, forROCm, "x")}
	out, log := kiln(flags...).withArgs("--rocm").withArgs(indexes...).build(t)
	assert.Contains(t, log, "publishes no kernel for ROCm")
	checkWheelhouse(t, out, "0.5.21", "sglang-0.5.21", "torch-2.11.0+rocm7.0")
}
