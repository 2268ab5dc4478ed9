package e2e

import (
	"archive/zip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/files"
)

// packed returns the only package that `kiln package` writes.
func packed(t *testing.T, tree string, flags ...string) string {
	t.Helper()
	out := t.TempDir()
	kiln("package", tree, "--version", "1", "-o", out).withArgs(flags...).run(t)
	found := glob(t, out, "*.*")
	require.Len(t, found, 1)
	return found[0]
}

// bareRoot returns a root directory with glibc, the libstdc++ of GCC 7, and a program /load that opens a library.
func bareRoot(t *testing.T) string {
	root := testkit.Write(t, t.TempDir(), map[string]string{"load.c": `#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char ** argv) { return !dlopen(argv[1], RTLD_NOW) && puts(dlerror()); }`})
	cmd("gcc", "load.c", "-o", "load", "-ldl").in(root).run(t)
	add := func(dir, path string) {
		require.NoError(t,
			files.Copy(filepath.Join(root, dir, filepath.Base(path)), os.DirFS("/"), filepath.Clean(path)[1:]))
	}
	for _, name := range []string{"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"} {
		add("lib", strings.TrimSpace(cmd("gcc", "-print-file-name="+name).run(t)))
	}
	for _, name := range []string{"libstdc++.so.6", "libgcc_s.so.1"} {
		add("lib", filepath.Join(installLocked(t, images.Manylinux.Name), "lib", name))
	}
	add("lib64", "/lib64/ld-linux-x86-64.so.2")
	return root
}

func TestHeavyPythonsAndNodesToolsAcceptRealGGMLsPackages(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", realGGML(t, "1.1.1"), "--shared", unoptimized).build(t)
	python := installLocked(t, "python3.12")

	t.Run("wheel", func(t *testing.T) {
		archive := packed(t, tree, "--format", "wheel", "--name", "Acme.Libs", "--label", "CPU",
			"--version", "v1.2-rc1", "--license", "MIT", "--url", "https://example.com/acme")
		assert.Equal(t, "acme_libs_cpu-1.2rc1-py3-none-manylinux_2_28_x86_64.whl", filepath.Base(archive))
		kiln("verify", archive).run(t)
		entries, err := zip.OpenReader(archive)
		require.NoError(t, err)
		defer entries.Close()
		for _, entry := range entries.File {
			assert.Zero(t, entry.Flags&0x8, "PyPI refuses the data descriptor of %s", entry.Name)
		}

		tools := filepath.Join(installLocked(t, "wheel-tools"), "bin")
		shown := strings.Join(strings.Fields(cmd(filepath.Join(tools, "auditwheel"), "show", archive).run(t)), " ")
		assert.Regexp(t, `is consistent with the following platform tag: "manylinux_2_(17|2[4-8])_x86_64"`, shown)

		root := bareRoot(t)
		site := filepath.Join(root, "site")
		newVenv(t, python).install("--target", site, archive).run(t)
		out := cmd(filepath.Join(python, "bin", "python"), "-c", `import acme_libs, glob, packaging.metadata
m = packaging.metadata.Metadata.from_email(open(glob.glob("*.dist-info/METADATA")[0]).read(), validate=True)
print(m.license, m.project_urls, "ggml/LICENSE" in m.license_files, acme_libs.LIBRARIES["ggml"])`).in(site).run(t)
		description, library, _ := strings.Cut(strings.TrimSpace(out), " "+root)
		assert.Equal(t, "MIT {'Homepage': 'https://example.com/acme'} True", description)
		cmd("unshare", "--map-root-user", "--root", root, "/load", library).run(t)
		const byName = `import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).ggml_type_size(0))`
		alias := glob(t, site, "acme_libs/tree/lib/libggml-base.so.*")[0]
		assert.Equal(t, "4\n", cmd(filepath.Join(python, "bin", "python"), "-c", byName, alias).run(t))
		kiln("verify", filepath.Join(site, "acme_libs", "tree")).run(t)
	})

	t.Run("npm", func(t *testing.T) {
		dir, app := t.TempDir(), bareRoot(t)
		cmd("tar", "--strip-components=1", "-xf", packed(t, tree, "--runtime-only")).in(dir).run(t)
		testkit.Write(t, dir, map[string]string{"package.json": `{"name": "acme", "version": "1.0.0"}`})
		testkit.Write(t, app, map[string]string{"package.json": `{}`})
		npm := cmd("npm", "--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--cache", t.TempDir())
		npm.withArgs("pack").in(dir).run(t)
		npm.withArgs("install", filepath.Join(dir, "acme-1.0.0.tgz")).in(app).run(t)
		installed := filepath.Join(app, "node_modules", "acme")
		require.NoError(t, os.Remove(filepath.Join(installed, "package.json")))
		kiln("verify", installed).run(t)
		library := strings.TrimPrefix(glob(t, installed, "lib/libggml.so.*")[0], app)
		cmd("unshare", "--map-root-user", "--root", app, "/load", library).run(t)
	})
}

func TestHeavyNewCXXKeepsTheOldestManylinuxTag(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", `#include <condition_variable>
#include <filesystem>
#include <sstream>
void llama_wait(std::condition_variable & c, std::unique_lock<std::mutex> & lock) { c.wait(lock); }
static const bool is_caught = [] {
    std::ostringstream text;
    try { text << std::filesystem::file_size("/missing"); } catch (const std::exception &) { return true; }
    abort();
}();`)
	for _, flags := range [][]string{
		{"--shared", "--programs", "llama-cli"}, {"--single-library", "all"}, {"--shared", "--platform", "linux/arm64"},
	} {
		tree, _ := kiln("build-llama", "--source", source).withArgs(flags...).build(t)
		archive := packed(t, tree, "--format", "wheel", "--name", "acme")
		assert.Contains(t, archive, "-manylinux_2_28_", flags)
		if strings.Contains(archive, "x86_64") {
			root := bareRoot(t)
			require.NoError(t, wheel.Unzip(t.Context(), archive, root))
			library := glob(t, root, "acme/tree/lib/*l[la]*.so*")[0]
			cmd("unshare", "--map-root-user", "--root", root, "/load", strings.TrimPrefix(library, root)).run(t)
		}
	}
}

// otherGGMLs returns the fixture twice, each with a ggml that has its own count of backends.
func otherGGMLs(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, count := range []string{"11", "22"} {
		sources[count] = smallLlama(t)
		const name = "ggml/src/ggml-backend-reg.cpp"
		text := strings.Replace(testkit.Read(t, sources[count], name), "return 1;", "return "+count+";", 1)
		testkit.Write(t, sources[count], map[string]string{name: text})
	}
	return sources
}

func TestHeavyTwoWheelsShareAProcessInEitherOrder(t *testing.T) {
	t.Parallel()
	v := newVenv(t, installLocked(t, "python3.12"))
	for count, source := range otherGGMLs(t) {
		tree, _ := kiln("build-llama", "--source", source, "--shared").build(t)
		v.install(packed(t, tree, "--format", "wheel", "--name", "engine"+count)).run(t)
	}
	for _, order := range []string{"11, 22", "22, 11"} {
		const code = `print([__import__(f"engine{n}").load("llama").llama_backend_count() for n in (%s)])`
		assert.Equal(t, "["+order+"]\n", v.run(fmt.Sprintf(code, order)).run(t))
	}
}

func TestHeavyWheelsForOtherSystemsHaveTheirOwnLibraryNames(t *testing.T) {
	t.Parallel()
	unpack := func(flags ...string) (dir string) {
		tree, _ := kiln("build-llama", "--source", smallLlama(t), "--shared", "--programs", "llama-cli").
			withArgs(flags...).build(t)
		archive, dir := packed(t, tree, "--format", "wheel", "--name", "acme"), t.TempDir()
		kiln("verify", archive).run(t)
		require.NoError(t, wheel.Unzip(t.Context(), archive, dir))
		return filepath.Join(dir, "acme", "tree")
	}
	plainName := regexp.MustCompile(`libggml|libllama|(ggml|ggml-base|ggml-cpu|llama)\.dll`)

	windows := unpack(forWindows...)
	assert.NotRegexp(t, plainName, importedDLLs(t, filepath.Join(windows, "bin", "llama-cli.exe")))
	assert.Contains(t, cmd(filepath.Join(windows, "bin", "llama-cli.exe")).under(wine(t)...).run(t), "1 back ends")

	mac := unpack("--platform", "darwin/universal")
	for _, path := range append(glob(t, mac, "lib/*.dylib"), filepath.Join(mac, "bin", "llama-cli")) {
		half := filepath.Join(t.TempDir(), "half")
		macToolchain("darwin/universal").withArgs("lipo", "-thin", "arm64", path, "-output", half).run(t)
		for _, needed := range readMachO(t, half).needs { // checks the signature
			if name, isOwn := strings.CutPrefix(needed, "@rpath/"); isOwn {
				assert.NotRegexp(t, plainName, name)
				assert.FileExists(t, filepath.Join(mac, "lib", name))
			}
		}
	}
}

func TestVerifyChecksAWheelsOwnFiles(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-ggml", "--source", smallGGML(), "--shared").build(t)
	archive := packed(t, tree, "--format", "wheel", "--name", "acme")
	for name, want := range map[string]string{
		"acme/__init__.py": `lacks the file "acme/__init__.py"`, "acme-1.dist-info/METADATA": "METADATA",
		"acme-1.dist-info/RECORD": "RECORD", "": `"acme/py.typed" is not as its RECORD says`,
	} {
		dir, damaged := t.TempDir(), filepath.Join(t.TempDir(), filepath.Base(archive))
		require.NoError(t, wheel.Unzip(t.Context(), archive, dir))
		if name == "" {
			appendTo(t, dir, "acme/py.typed", "edited")
		} else {
			require.NoError(t, os.Remove(filepath.Join(dir, name)))
		}
		cmd("python3", "-m", "zipfile", "-c", damaged, "acme", "acme-1.dist-info").in(dir).run(t)
		assert.Contains(t, kiln("verify", damaged).fail(t), want)
	}

	local := kiln("package", tree, "--format", "wheel", "--version", "1+cpu", "-o", t.TempDir())
	assert.Contains(t, local.fail(t), "PyPI would refuse the wheel, because its version has the local part +cpu")
	assert.Contains(t, local.withArgs("--private-index").run(t), "ggml_libs-1+cpu-py3-none-manylinux_2_28_x86_64.whl")
	assert.Regexp(t, `(?m)^lrwxrwxrwx .*libggml.so ->`, cmd("tar", "-tvf", packed(t, tree)).run(t))
}

func TestHeavyAWheelOverPyPIsSizeIsRefused(t *testing.T) {
	t.Parallel()
	source := overlay(t, "ggml-small")
	noise := make([]byte, wheel.MaxSize+1<<20)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	require.NoError(t, err)
	require.NoError(t, files.Write(filepath.Join(source, "src", "noise"), noise))
	appendTo(t, source, "src/ggml.c", `__asm__(".section .noise, \"aR\"; .incbin \"`+source+`/src/noise\"; .text");`)
	tree, _ := kiln("build-ggml", "--source", source, "--shared").build(t)
	pack := kiln("package", tree, "--format", "wheel", "--version", "1", "-o", t.TempDir())
	assert.Contains(t, pack.fail(t), "its 101 MiB are over the limit of 100")
	assert.Empty(t, testkit.List(t, pack.output()))
	pack.withArgs("--private-index").run(t)
}
