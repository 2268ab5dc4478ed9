// Package jobs estimates what each compile costs, and shares the compiles between cores and between machines.
package jobs

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// The units in which recipes state how much memory one compiler needs.
const (
	MiB = 1 << 20
	GiB = 1 << 30
)

// Machine is what compilers can use.
type Machine struct {
	Cores int
	// Memory is in bytes.
	Memory int64
}

// Available returns this machine's cores and available memory, within the limits of its cgroups.
func Available() Machine { return available(os.DirFS("/"), runtime.NumCPU()) }

// Fit returns how many jobs of memoryPerJob bytes can run at once.
func (m Machine) Fit(memoryPerJob int64) int {
	return int(max(1, min(int64(m.Cores), m.Memory/memoryPerJob)))
}

func available(root fs.FS, cores int) Machine {
	m := Machine{Cores: cores, Memory: math.MaxInt64}
	if kibibytes, ok := field(root, "proc/meminfo", "MemAvailable:"); ok {
		m.Memory = kibibytes << 10
	}
	for _, group := range cgroups(root) {
		m.Cores = int(min(int64(m.Cores), cpuLimit(root, group)))
		m.Memory = min(m.Memory, memoryLeft(root, group))
	}
	return m
}

// cgroups lists the directories of this process's cgroups and their ancestors. Any of these cgroups can set a limit.
func cgroups(root fs.FS) []string {
	var groups []string
	for _, line := range words(root, "proc/self/cgroup") {
		parts := strings.SplitN(line, ":", 3)
		if len(parts) != 3 {
			continue
		}
		for group := path.Join("/", parts[2]); ; group = path.Dir(group) {
			groups = append(groups, path.Join("sys/fs/cgroup", parts[1], group))
			if group == "/" {
				break
			}
		}
	}
	return groups
}

// cpuLimit returns the cgroup's CPU quota in cores, rounded up. cgroup v2 has the quota and the period in cpu.max, and
// cgroup v1 has them in two files. A directory never has both forms.
func cpuLimit(root fs.FS, group string) int64 {
	values := numbers(root, group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
	if len(values) != 2 || values[0] <= 0 || values[1] <= 0 {
		return math.MaxInt64
	}
	quota, period := values[0], values[1]
	return (quota-1)/period + 1
}

// memoryLeft returns how many more bytes the cgroup may use. Only anonymous memory counts as used, because the kernel
// reclaims a cgroup's page cache before it kills a process.
func memoryLeft(root fs.FS, group string) int64 {
	limit := numbers(root, group, "memory.max", "memory.limit_in_bytes")
	if len(limit) != 1 {
		return math.MaxInt64
	}
	usedV2, _ := field(root, path.Join(group, "memory.stat"), "anon")
	usedV1, _ := field(root, path.Join(group, "memory.stat"), "total_rss")
	return limit[0] - usedV2 - usedV1
}

// numbers returns all integers in the named files, in order.
func numbers(root fs.FS, dir string, names ...string) []int64 {
	var values []int64
	for _, name := range names {
		for _, word := range words(root, path.Join(dir, name)) {
			if value, err := strconv.ParseInt(word, 10, 64); err == nil {
				values = append(values, value)
			}
		}
	}
	return values
}

// field returns the integer that follows key in a file.
func field(root fs.FS, name, key string) (int64, bool) {
	all := words(root, name)
	for i := 1; i < len(all); i++ {
		if all[i-1] == key {
			value, err := strconv.ParseInt(all[i], 10, 64)
			return value, err == nil
		}
	}
	return 0, false
}

// words splits a file at white space. An unreadable file counts as empty, and so sets no limit.
func words(root fs.FS, name string) []string {
	data, _ := fs.ReadFile(root, name)
	return strings.Fields(string(data))
}
