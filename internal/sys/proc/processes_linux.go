package proc

import (
	"os"
	"strconv"
)

// environments yields each readable process, with its environment variables separated by NUL bytes.
func environments(yield func(pid int, environment string) bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		data, err := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if err != nil {
			continue
		}
		if !yield(pid, string(data)) {
			return
		}
	}
}

// anonymousPath returns a path to this executable. A process started from that path is not named kiln.
func anonymousPath(string) string { return "/proc/self/exe" }
