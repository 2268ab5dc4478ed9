package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/files"
)

// runInEmptyRoot runs a program in a root directory that has no other file.
func runInEmptyRoot(t *testing.T, exe string) string {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, files.Copy(filepath.Join(root, "program"), os.DirFS(filepath.Dir(exe)), filepath.Base(exe)))
	process := cmd("/program").in("/").exec(t)
	process.Env = []string{}
	process.SysProcAttr = &syscall.SysProcAttr{
		Chroot: root, Cloneflags: syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	out, err := process.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

// muslConsumer uses the distribution's GCC for musl, which has no C++ library.
func muslConsumer(tree string) consumer { return consumer{tree: tree, cc: "/usr/bin/musl-gcc"} }

func TestHeavyMuslSharedLibrariesRunOnTheSystemsMusl(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t), "--libc", "musl", "--shared").build(t)
	muslConsumer(tree).expect(t, "square 9, stack of 8 MiB", testdata("consumers", "thread-stack.c"), "llama")
}

func TestHeavyMuslProgramRunsInAnEmptyRoot(t *testing.T) {
	t.Parallel()
	tree, _ := kiln("build-llama", "--source", smallLlama(t), "--libc", "musl", "--programs", "llama-cli").build(t)
	assert.Contains(t, runInEmptyRoot(t, filepath.Join(tree, "bin", "llama-cli")), "1 back ends")
	muslConsumer(tree).expect(t, "square 9, stack of 8 MiB", testdata("consumers", "thread-stack.c"), "llama")
}
