package launcher

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// takeSlot waits until one of count lock files in directory is free, and takes it. The descriptor is left open
// across exec, so the compiler holds the slot until it ends, however it ends.
//
// This is how engines that build side by side, in one process or in several containers, keep to one job count
// and still use all of it when only one has work left.
func takeSlot(dir string, count int) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for ; ; time.Sleep(20 * time.Millisecond) {
		for n := range count {
			fd, err := syscall.Open(filepath.Join(dir, strconv.Itoa(n)), syscall.O_CREAT|syscall.O_RDWR, 0o644)
			if err != nil {
				return err
			}
			if err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
				return err
			}
			if err := syscall.Close(fd); err != nil {
				return err
			}
		}
	}
}

// takeObject waits until no other build is compiling an object of that name, and holds it as takeSlot does.
// Builds of one source for several Pythons have most objects in common: one compiles each, and the others get it from ccache.
func takeObject(dir, object string) error {
	const locks = 1024
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	fd, err := syscall.Open(filepath.Join(dir, fmt.Sprint("object-", crc32.ChecksumIEEE([]byte(object))%locks)), syscall.O_CREAT|syscall.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	return syscall.Flock(fd, syscall.LOCK_EX)
}
