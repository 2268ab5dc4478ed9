package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/cache"
)

// smallDisk is an 8 MB file system, mounted in namespaces that a sleeping process keeps alive.
type smallDisk struct {
	path string
	pid  string
}

func newSmallDisk(t *testing.T) smallDisk {
	t.Helper()
	_, dir := newCache(t)
	const script = `mount -t tmpfs -o size=8m tmpfs "$0" && echo mounted && exec sleep 3600`
	holder := cmd("unshare", "--map-root-user", "--mount", "sh", "-c", script, string(dir)).exec(t)
	holder.Stderr = os.Stderr
	out, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	t.Cleanup(func() { _ = holder.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return smallDisk{string(dir), strconv.Itoa(holder.Process.Pid)}
}

func (d smallDisk) enter(c command) command {
	return c.under("nsenter", "--target", d.pid, "--user", "--mount", "--preserve-credentials")
}

// hostPath converts a path inside the disk's mount namespace to a path that the test can open.
func (d smallDisk) hostPath(path string) string { return filepath.Join("/proc", d.pid, "root", path) }

// fill fills the disk until only free bytes remain. The returned function releases the space.
func (d smallDisk) fill(t *testing.T, free int64) func() {
	t.Helper()
	var stat syscall.Statfs_t
	require.NoError(t, syscall.Statfs(d.hostPath(d.path), &stat))
	filler := d.hostPath(filepath.Join(d.path, "filler"))
	require.NoError(t, os.WriteFile(filler, make([]byte, int64(stat.Bavail)*stat.Bsize-free), 0o644))
	return func() { require.NoError(t, os.Remove(filler)) }
}

func TestFullDiskKeepsTheLastOutputAndTheNextRunSucceeds(t *testing.T) {
	needsToolchain(t)
	t.Parallel()
	disk, s := newSmallDisk(t), newSandbox(t)
	s.out = filepath.Join(disk.path, "out")
	elsewhere, onDisk := s.cacheEnv, cache.Variable+"="+filepath.Join(disk.path, "cache")
	build := func(cacheEnv string) command {
		return disk.enter(s.build("--repo", s.source, "--ref", "main").with(cacheEnv))
	}
	change := func(name string) {
		appendTo(t, s.source, smallCXX, fmt.Sprintf("char %s[200000] = {1};", name))
		testkit.Commit(t, s.source)
	}
	change("first")
	build(onDisk).run(t)
	last := verifiedFiles(t, disk.hostPath(s.out))

	change("second")
	for _, full := range []struct {
		cacheEnv, during string
		free             int64
	}{
		{onDisk, "step ggml ref", 0},
		{onDisk, "step ggml source", 24 << 10},
		{onDisk, "step ggml failed", 300 << 10},
		{onDisk, "step ggml failed", 800 << 10},
		{elsewhere, ".out.kiln-", 100 << 10},
	} {
		free := disk.fill(t, full.free)
		log := finalError(t, build(full.cacheEnv).fail(t))
		assert.Contains(t, log, full.during)
		assert.Contains(t, log, "\nthe disk is full: free some space")
		assert.Equal(t, last, verifiedFiles(t, disk.hostPath(s.out)))
		free()
	}
	build(onDisk).run(t)
	assert.NotEqual(t, last, verifiedFiles(t, disk.hostPath(s.out)))
	left, err := filepath.Glob(disk.hostPath(filepath.Join(disk.path, ".*")))
	require.NoError(t, err)
	assert.Empty(t, left)

	disk.fill(t, 0)
	assert.Regexp(t, `freed [1-9]`, disk.enter(s.kiln("cache", "prune", "--all").with(onDisk)).run(t))
}
