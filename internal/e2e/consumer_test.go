package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// consumer builds programs against a tree with the distribution's compiler, as a user of the tree would.
type consumer struct {
	tree string
	// cuda is the directory of a CUDA toolkit, for a tree that needs CUDA.
	cuda string
	// cc and cxx replace the distribution's compilers. options tell CMake the target platform of those compilers.
	cc, cxx string
	options []string
	// wrapper is the prefix of every command. emulator is the prefix for running a program that was built.
	wrapper  command
	emulator []string
	// suffix ends the file name of a program.
	suffix string
}

func (c consumer) command(args ...string) command {
	c.wrapper.args = slices.Concat(c.wrapper.args, args)
	return c.wrapper
}

func (c consumer) compilers() (cc, cxx string) {
	return cmp.Or(c.cc, "/usr/bin/gcc"), cmp.Or(c.cxx, "/usr/bin/g++")
}

func (c consumer) pkgConfig(t testing.TB, args ...string) []string {
	t.Helper()
	if c.cuda != "" {
		args = append(args, "--define-variable=cudaroot="+c.cuda)
	}
	searchPath := "PKG_CONFIG_PATH=" + filepath.Join(c.tree, "lib", "pkgconfig")
	out := cmd("pkg-config").withArgs(args...).with(searchPath).run(t)
	flags, err := shellquote.Split(out)
	require.NoError(t, err)
	return flags
}

func isC(source string) bool { return filepath.Ext(source) == ".c" }

func (c consumer) viaPkgConfig(t testing.TB, source string, libraries ...string) string {
	t.Helper()
	exe := filepath.Join(t.TempDir(), "consumer"+c.suffix)
	cc, compiler := c.compilers()
	if isC(source) {
		compiler = cc
	}
	flags := c.pkgConfig(t, append([]string{"--cflags", "--libs"}, libraries...)...)
	c.command(compiler, source, "-o", exe).withArgs(flags...).run(t)
	return exe
}

func (c consumer) viaCMake(t testing.TB, source string, libraries ...string) string {
	t.Helper()
	language := "CXX"
	if isC(source) {
		language = "C"
	}
	return filepath.Join(c.cmake(t, testdata("consumers"),
		"-DLANGUAGE="+language, "-DSOURCE="+source, "-DLIBRARIES="+strings.Join(libraries, ";")),
		"consumer"+c.suffix)
}

// cmake builds a project and returns its build directory.
func (c consumer) cmake(t testing.TB, project string, options ...string) string {
	t.Helper()
	build := t.TempDir()
	if c.cuda != "" {
		options = append(options, "-DCUDAToolkit_ROOT="+filepath.Join(c.cuda, "targets", "x86_64-linux"))
	}
	cc, cxx := c.compilers()
	c.command(slices.Concat([]string{
		"/usr/bin/cmake", "-S", project, "-B", build, "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + c.tree,
		"-DCMAKE_C_COMPILER=" + cc, "-DCMAKE_CXX_COMPILER=" + cxx,
	}, c.options, options)...).run(t)
	c.command("/usr/bin/cmake", "--build", build).run(t)
	return build
}

func (c consumer) run(t testing.TB, exe string) string {
	t.Helper()
	path := filepath.Join(c.tree, "lib")
	if c.cuda != "" {
		path += ":" + cudaLibraries(c.cuda) + ":" + stubDriver(t, c.cuda)
	}
	return c.command(append(slices.Clip(c.emulator), exe)...).with("LD_LIBRARY_PATH=" + path).run(t)
}

func cudaLibraries(toolkit string) string {
	return filepath.Join(toolkit, "targets", "x86_64-linux", "lib")
}

// stubDriver returns a directory in which the toolkit's stub library acts as a driver that finds no GPU.
func stubDriver(t testing.TB, toolkit string) string {
	t.Helper()
	dir := t.TempDir()
	stub := filepath.Join(cudaLibraries(toolkit), "stubs", "libcuda.so")
	require.NoError(t, os.Symlink(stub, filepath.Join(dir, "libcuda.so.1")))
	return dir
}

// expect builds a program through pkg-config and through CMake, and checks the output of both builds.
func (c consumer) expect(t testing.TB, want, source string, libraries ...string) {
	t.Helper()
	assert.Contains(t, c.run(t, c.viaPkgConfig(t, source, libraries...)), want, "through pkg-config")
	assert.Contains(t, c.run(t, c.viaCMake(t, source, libraries...)), want, "through CMake")
}

// libraries returns the names of the tree's libraries.
func (c consumer) libraries(t testing.TB) []string {
	t.Helper()
	found, err := fs.Glob(os.DirFS(filepath.Join(c.tree, "lib")), "lib*")
	require.NoError(t, err)
	var names []string
	for _, file := range found {
		name, _, _ := strings.Cut(strings.TrimPrefix(file, "lib"), ".")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkComplete links every object of each library into a shared object, with only that library's own flags.
// The link fails if a dependency is missing or out of order, or if the code is not position-independent.
func (c consumer) checkComplete(t testing.TB) {
	t.Helper()
	cc, _ := c.compilers()
	for _, library := range c.libraries(t) {
		binding := filepath.Join(t.TempDir(), "binding.so")
		c.command(cc, "-shared", "-o", binding, "-Wl,--no-undefined,--no-allow-shlib-undefined").
			withArgs(c.pkgConfig(t, "--libs-only-L", library)...).
			withArgs("-Wl,--whole-archive", "-l"+library, "-Wl,--no-whole-archive").
			withArgs(c.pkgConfig(t, "--libs", library)...).
			run(t)
	}
}

// checkTree compares a tree with its manifest, and checks that no file contains a build directory or any of dirs.
func checkTree(t testing.TB, tree string, dirs ...string) {
	t.Helper()
	found, err := manifest.Scan(tree)
	require.NoError(t, err)
	assert.Equal(t, readManifest(t, tree).Files, found)
	for _, name := range testkit.List(t, tree) {
		text := testkit.Read(t, tree, name)
		for _, dir := range append(dirs, devDir, filepath.Dir(program)) {
			assert.Equal(t, -1, strings.Index(text, dir), "%s holds %s", name, dir)
		}
	}
}
