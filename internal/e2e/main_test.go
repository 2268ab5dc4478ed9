// Package e2e runs the kiln program as users do, then builds and runs programs against kiln's output.
package e2e

import (
	"cmp"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/cli"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

var (
	// repo is the checkout, devDir is $KILN_DEV_DIR, and program is the kiln under test.
	repo, devDir, program string
	// sharedCache outlives the test run, so that each toolchain is installed once and each ggml variant compiled once.
	sharedCache cache.Dir
)

func TestMain(m *testing.M) {
	// kiln starts itself under other names, so os.Args[0] does not tell.
	self, err := os.Executable()
	must(err)
	if filepath.Base(self) == "kiln" {
		cli.Main()
	}
	flag.Parse()
	home, err := os.UserCacheDir()
	must(err)
	repo, err = filepath.Abs("../..")
	must(err)
	devDir = cmp.Or(os.Getenv("KILN_DEV_DIR"), filepath.Join(home, "kiln-dev"))
	sharedCache = cache.Dir(filepath.Join(devDir, "cache"))

	temp, err := os.MkdirTemp("", "kiln-e2e-")
	must(err)
	defer os.RemoveAll(temp)
	program = filepath.Join(temp, "kiln")
	must(writeProgram(self))
	defer stopWine()
	m.Run()
}

// writeProgram makes this binary kiln for a short run, so that Go's test cache sees every change to kiln. The other
// runs test and time the program that users get.
func writeProgram(self string) error {
	if !testing.Short() {
		build := exec.Command("go", "build", "-o", program, "../../cmd/kiln")
		build.Stderr = os.Stderr
		return build.Run()
	}
	return files.Copy(program, os.DirFS(filepath.Dir(self)), filepath.Base(self))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// skipIfShort skips the test under -short, which must work with no toolchain, network or downloaded source.
func skipIfShort(t testing.TB, needs string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: the test needs " + needs)
	}
}

// needsToolchain skips the test under -short. Helpers such as build call needsToolchain, so a test calls it only if
// the test uses a locked or system toolchain before any such helper.
func needsToolchain(t testing.TB) {
	t.Helper()
	skipIfShort(t, "a toolchain")
	// No build installs this lock, and its install messages must not mix with the output of a `kiln toolchain` command.
	installShellTools.Do(func() { kiln(plan.InstallCommand, images.ShellTools.Name).run(t) })
}

var installShellTools sync.Once

// stubMicromamba returns a PATH variable with a micromamba that always fails, for a test that installs nothing.
// Without micromamba on PATH, kiln adds one more problem to a refusal.
func stubMicromamba(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "micromamba"), []byte("#!/bin/sh\nexit 1\n"), 0o755))
	return "PATH=" + dir + ":" + os.Getenv("PATH")
}

// command is a program to run, with variables added to the test's own environment.
type command struct {
	args, env []string
	dir       string
}

func cmd(args ...string) command { return command{args: args} }

func kiln(args ...string) command {
	return cmd(append([]string{program}, args...)...).with(cache.Variable + "=" + string(sharedCache))
}

func (c command) with(env ...string) command {
	c.env = append(c.env[:len(c.env):len(c.env)], env...)
	return c
}

// withArgs appends arguments to the command.
func (c command) withArgs(args ...string) command {
	c.args = slices.Concat(c.args, args)
	return c
}

// under runs the command through a wrapper program, such as unshare.
func (c command) under(wrapper ...string) command {
	c.args = slices.Concat(wrapper, c.args)
	return c
}

func (c command) in(dir string) command {
	c.dir = dir
	return c
}

func (c command) exec(t testing.TB) *exec.Cmd {
	process := exec.CommandContext(t.Context(), c.args[0], c.args[1:]...)
	process.Env, process.Dir = append(os.Environ(), c.env...), c.dir
	return process
}

// run returns the command's combined output, and fails the test if the command fails.
func (c command) run(t testing.TB) string {
	t.Helper()
	out, err := c.exec(t).CombinedOutput()
	require.NoError(t, err, "%s\n%s", strings.Join(c.args, " "), out)
	return string(out)
}

// fail returns the command's combined output, and fails the test if the command succeeds.
func (c command) fail(t testing.TB) string {
	t.Helper()
	out, err := c.exec(t).CombinedOutput()
	require.ErrorAs(t, err, new(*exec.ExitError), "%s\n%s", strings.Join(c.args, " "), out)
	return string(out)
}

// build runs a build command and moves the tree to a path that contains a space. build returns that path and the log.
func (c command) build(t testing.TB) (tree, log string) {
	t.Helper()
	needsToolchain(t)
	out, tree := filepath.Join(t.TempDir(), "out"), filepath.Join(t.TempDir(), "moved tree")
	c.args = append(c.args[:len(c.args):len(c.args)], "-o", out)
	log = c.run(t)
	require.NoError(t, os.Rename(out, tree))
	return tree, log
}

// output returns the value of the command's -o flag.
func (c command) output() string { return c.args[slices.Index(c.args, "-o")+1] }

func readManifest(t testing.TB, tree string) manifest.Manifest {
	t.Helper()
	m, err := manifest.Read(tree)
	require.NoError(t, err)
	return m
}

// newCache creates an empty cache, and returns the environment variable that selects the cache. The new cache shares
// only the downloaded packages with sharedCache.
func newCache(t testing.TB, name ...string) (cacheEnv string, dir cache.Dir) {
	t.Helper()
	require.NoError(t, os.MkdirAll(sharedCache.Packages(), 0o755))
	// t.TempDir would contain the test's name, which can have characters that are not allowed in a cache path.
	temp, err := os.MkdirTemp(devDir, "cache-"+strings.Join(name, "")) //nolint:usetesting
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(temp)) })
	dir = cache.Dir(temp)
	require.NoError(t, os.Symlink(sharedCache.Packages(), dir.Packages()))
	return cache.Variable + "=" + temp, dir
}

// finalError returns the error message at the end of kiln's log.
func finalError(t testing.TB, log string) string {
	t.Helper()
	i := strings.LastIndex("\n"+log, "\nkiln: ")
	require.GreaterOrEqual(t, i, 0, log)
	return log[i:]
}
