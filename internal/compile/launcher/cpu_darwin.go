package launcher

import "golang.org/x/sys/unix"

// describeCPU returns every CPU property that -mcpu=native can depend on.
func describeCPU() (string, error) { return unix.Sysctl("machdep.cpu.brand_string") }
