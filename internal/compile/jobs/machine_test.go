package jobs

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func machine(contents map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 134217728 kB\nMemAvailable:   67108864 kB\n")}}
	for name, text := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func TestCount(t *testing.T) {
	gib := func(n int) string { return fmt.Sprint(n * GiB) }
	for name, test := range map[string]struct {
		contents map[string]string
		want     int
	}{
		"cores":            {nil, 16},
		"available memory": {map[string]string{"proc/meminfo": "MemAvailable: 10485760 kB"}, 5},
		"at least one job": {map[string]string{"proc/meminfo": "MemAvailable: 1024 kB"}, 1},
		"v2 without limits": {map[string]string{
			"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000", "sys/fs/cgroup/memory.max": "max",
		}, 16},
		"v2 cpu quota": {map[string]string{"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "250000 100000"}, 3},
		"v2 memory limit of a parent, page cache not counted": {map[string]string{
			"proc/self/cgroup": "0::/job/step", "sys/fs/cgroup/job/step/memory.max": "max",
			"sys/fs/cgroup/job/memory.max":  gib(10),
			"sys/fs/cgroup/job/memory.stat": "anon " + gib(2) + "\nfile " + gib(8),
		}, 4},
		"v1 in a container, which sees its group as the root": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": gib(6),
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
		}, 3},
		"v1 cpu quota": {map[string]string{
			"proc/self/cgroup":                   "1:cpu:/",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
		}, 1},
	} {
		assert.Equal(t, test.want, available(machine(test.contents), 16).Fit(2*GiB), name)
	}
}

func TestCountStaysBetweenOneAndTheCores(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.StringMatching(`((max|anon|MemAvailable:|-?\d{1,20}|0::/[a-z./]*)[ \n]){0,3}`)
		contents := map[string]string{}
		for _, name := range []string{
			"proc/meminfo", "proc/self/cgroup",
			"sys/fs/cgroup/cpu.max", "sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory.stat",
		} {
			contents[name] = text.Draw(t, name)
		}
		jobs := available(machine(contents), 8).Fit(GiB)
		assert.True(t, jobs >= 1 && jobs <= 8, jobs)
	})
}
