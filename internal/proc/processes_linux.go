package proc

import (
	"os"
	"strconv"
)

// environments yields each process that can be read, with its variables between NUL bytes.
func environments(yield func(pid int, environment string) bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if data, err := os.ReadFile("/proc/" + entry.Name() + "/environ"); err == nil && !yield(pid, string(data)) {
			return
		}
	}
}

// anonymous returns a path of this program that does not give its process the program's name.
func anonymous(string) string { return "/proc/self/exe" }
