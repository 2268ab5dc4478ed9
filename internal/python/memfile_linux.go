package python

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// memoryFile returns a file that is on no disk, and the path at which this user's processes can read it while it is open.
func memoryFile(text string) (*os.File, string, error) {
	descriptor, err := unix.MemfdCreate("kiln", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, "", err
	}
	file := os.NewFile(uintptr(descriptor), "kiln")
	if _, err := file.WriteString(text); err != nil {
		return nil, "", errors.Join(err, file.Close())
	}
	return file, fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), descriptor), nil
}
