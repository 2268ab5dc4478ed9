// Package jobs decides how many compilers a machine can run at once.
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

// GiB is the unit in which recipes state what one compiler needs.
const GiB = 1 << 30

// Count returns how many jobs of memoryPerJob bytes fit this machine's cores and available memory.
func Count(memoryPerJob int64) int {
	return count(os.DirFS("/"), runtime.NumCPU(), memoryPerJob)
}

func count(root fs.FS, cores int, memoryPerJob int64) int {
	jobs, memory := int64(cores), int64(math.MaxInt64)
	if kibibytes, ok := field(root, "proc/meminfo", "MemAvailable:"); ok {
		memory = kibibytes << 10
	}
	for _, group := range cgroups(root) {
		jobs = min(jobs, cpuLimit(root, group))
		memory = min(memory, memoryLeft(root, group))
	}
	return int(max(1, min(jobs, memory/memoryPerJob)))
}

// cgroups lists the directory of each cgroup that holds this process, with its ancestors: any of them can set a limit.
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

// cpuLimit reads cgroup v2's file and v1's pair; a directory has only one of the two.
func cpuLimit(root fs.FS, group string) int64 {
	values := numbers(root, group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
	if len(values) != 2 || values[0] <= 0 || values[1] <= 0 {
		return math.MaxInt64
	}
	return (values[0]-1)/values[1] + 1
}

// memoryLeft counts only anonymous memory as taken: the kernel gives up a group's page cache before it kills.
func memoryLeft(root fs.FS, group string) int64 {
	limit := numbers(root, group, "memory.max", "memory.limit_in_bytes")
	if len(limit) != 1 {
		return math.MaxInt64
	}
	v2, _ := field(root, path.Join(group, "memory.stat"), "anon")
	v1, _ := field(root, path.Join(group, "memory.stat"), "total_rss")
	return limit[0] - v2 - v1
}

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

// words treats a file that cannot be read as empty: it sets no limit.
func words(root fs.FS, name string) []string {
	data, _ := fs.ReadFile(root, name)
	return strings.Fields(string(data))
}
