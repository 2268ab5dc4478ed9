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

// acquireSlot waits until one of count lock files in dir is free, and locks that file. The descriptor stays open across
// exec, so the compiler holds the slot until it exits, even if it is killed.
//
// Slots let concurrent builds, in one process or in several containers, share one job limit. When only one build has
// work left, that build can use every slot.
func acquireSlot(dir string, count int) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for {
		for n := range count {
			fd, err := syscall.Open(filepath.Join(dir, strconv.Itoa(n)), syscall.O_CREAT|syscall.O_RDWR, 0o644)
			if err != nil {
				return err
			}
			err = syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB)
			if !errors.Is(err, syscall.EWOULDBLOCK) {
				return err
			}
			if err := syscall.Close(fd); err != nil {
				return err
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// lockObject waits until no other build is compiling an object with the same name, and holds the lock until the
// compiler exits. Builds of one source for several Python versions share most objects: one build compiles each object,
// and the other builds get the object from ccache.
func lockObject(dir, object string) error {
	const locks = 1024
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	name := fmt.Sprint("object-", crc32.ChecksumIEEE([]byte(object))%locks)
	fd, err := syscall.Open(filepath.Join(dir, name), syscall.O_CREAT|syscall.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	return syscall.Flock(fd, syscall.LOCK_EX)
}
