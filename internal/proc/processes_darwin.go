package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// environments yields each of the user's processes, with its arguments and variables between NUL bytes.
func environments(yield func(pid int, environment string) bool) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range processes {
		// The guard has the mark among its arguments.
		pid := int(process.Proc.P_pid)
		if data, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && pid != os.Getpid() && !yield(pid, string(data)) {
			return
		}
	}
}

// anonymous would hide the program's name, but macOS has no other path to it.
func anonymous(self string) string { return self }
