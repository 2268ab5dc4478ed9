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

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/testkit"
)

// smallDisk is a file system of a few megabytes, mounted in namespaces that a waiting process holds.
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

// seen is the path by which the test reaches one on the disk, or off it.
func (d smallDisk) seen(path string) string { return filepath.Join("/proc", d.pid, "root", path) }

// fill leaves that many bytes free, until the returned function is called.
func (d smallDisk) fill(t *testing.T, free int64) func() {
	t.Helper()
	var stat syscall.Statfs_t
	require.NoError(t, syscall.Statfs(d.seen(d.path), &stat))
	filler := d.seen(filepath.Join(d.path, "filler"))
	require.NoError(t, os.WriteFile(filler, make([]byte, int64(stat.Bavail)*stat.Bsize-free), 0o644))
	return func() { require.NoError(t, os.Remove(filler)) }
}

func TestFullDiskKeepsTheLastOutputAndTheNextRunSucceeds(t *testing.T) {
	t.Parallel()
	disk, s := newSmallDisk(t), newSite(t)
	s.out = filepath.Join(disk.path, "out")
	elsewhere, onDisk := s.setting, cache.Variable+"="+filepath.Join(disk.path, "cache")
	build := func(setting string) command {
		return disk.enter(s.build("--repo", s.source, "--ref", "main").with(setting))
	}
	change := func(name string) {
		appendTo(t, s.source, smallCXX, fmt.Sprintf("char %s[200000] = {1};", name))
		testkit.Commit(t, s.source)
	}
	change("first")
	build(onDisk).run(t)
	last := scan(t, disk.seen(s.out))

	change("second")
	for _, full := range []struct {
		setting, during string
		free            int64
	}{
		{onDisk, "stage ggml ref", 0},
		{onDisk, "stage ggml source", 24 << 10},
		{onDisk, "stage ggml failed", 300 << 10},
		{onDisk, "stage ggml failed", 800 << 10},
		{elsewhere, ".out.kiln-", 100 << 10},
	} {
		free := disk.fill(t, full.free)
		log := lastWords(t, build(full.setting).fail(t))
		assert.Contains(t, log, full.during)
		assert.Contains(t, log, "\nthe disk is full: free some space")
		assert.Equal(t, last, scan(t, disk.seen(s.out)))
		free()
	}
	build(onDisk).run(t)
	assert.NotEqual(t, last, scan(t, disk.seen(s.out)))
	left, err := filepath.Glob(disk.seen(filepath.Join(disk.path, ".*")))
	require.NoError(t, err)
	assert.Empty(t, left)

	disk.fill(t, 0)
	assert.Regexp(t, `freed [1-9]`, disk.enter(s.kiln("cache", "prune", "--all").with(onDisk)).run(t))
}
