package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// environments yields each of the user's processes, with its arguments and environment variables separated by NUL
// bytes.
func environments(yield func(pid int, environment string) bool) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range processes {
		pid := int(process.Proc.P_pid)
		// Skip this process: the watchdog has the mark among its arguments, and would kill itself.
		if pid == os.Getpid() {
			continue
		}
		data, err := unix.SysctlRaw("kern.procargs2", pid)
		if err != nil {
			continue
		}
		if !yield(pid, string(data)) {
			return
		}
	}
}

// anonymousPath returns self. Unlike Linux, macOS has no path to the executable that hides the executable's name.
func anonymousPath(self string) string { return self }
