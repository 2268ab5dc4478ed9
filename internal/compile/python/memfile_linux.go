package python

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// memoryFile returns an in-memory file that contains text, and a path to the file. The user's other processes can read
// that path while the file is open.
func memoryFile(text string) (*os.File, string, error) {
	descriptor, err := unix.MemfdCreate("kiln", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, "", err
	}
	file := os.NewFile(uintptr(descriptor), "kiln")
	if _, err := file.WriteString(text); err != nil {
		_ = file.Close() // the write error matters more
		return nil, "", err
	}
	return file, fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor), nil
}
