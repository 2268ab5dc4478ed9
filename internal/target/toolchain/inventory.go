package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// inventory lists the files of an install. To read them all would take every command too long, so a checksum is
// compared only if the file's time has changed. The time alone proves nothing: a restored archive need not keep it.
type inventory []inventoryEntry

type inventoryEntry struct {
	name string
	size int64
	// time is in seconds, which is all that a container's layer keeps.
	time int64
	sum  uint32
}

// anySize is the size of an entry that only has to exist, such as a symbolic link.
const anySize = -1

// inventoryEnd is the last line of an inventory. It shows that the inventory itself is not truncated.
const inventoryEnd = "end\n"

var errBadInventory = errors.New(installedMark + " is cut short, or from another version of kiln")

// isBytecode reports whether a file is Python bytecode, which Python may rewrite or remove.
func isBytecode(name string) bool { return strings.HasSuffix(name, ".pyc") }

func takeInventory(prefix string) (inventory, error) {
	var list inventory
	err := fs.WalkDir(os.DirFS(prefix), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isBytecode(name) {
			return err
		}
		if !entry.Type().IsRegular() {
			list = append(list, inventoryEntry{name: name, size: anySize})
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		sum, err := checksum(prefix, name)
		list = append(list, inventoryEntry{name, info.Size(), info.ModTime().Unix(), sum})
		return err
	})
	return list, err
}

// text serializes the inventory, with one line for each file: the size, time and checksum, and the quoted name.
func (list inventory) text() []byte {
	var text []byte
	for _, entry := range list {
		text = fmt.Appendf(text, "%d %d %d %q\n", entry.size, entry.time, entry.sum, entry.name)
	}
	return append(text, inventoryEnd...)
}

func parseInventory(text string) (inventory, error) {
	text, complete := strings.CutSuffix(text, inventoryEnd)
	if !complete {
		return nil, errBadInventory
	}
	list := make(inventory, 0, strings.Count(text, "\n"))
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4)
		if len(fields) < 4 {
			return nil, errBadInventory
		}
		size, sizeErr := strconv.ParseInt(fields[0], 10, 64)
		time, timeErr := strconv.ParseInt(fields[1], 10, 64)
		sum, sumErr := strconv.ParseUint(fields[2], 10, 32)
		name, nameErr := strconv.Unquote(fields[3])
		if cmp.Or(sizeErr, timeErr, sumErr, nameErr) != nil {
			return nil, errBadInventory
		}
		list = append(list, inventoryEntry{name, size, time, uint32(sum)})
	}
	return list, nil
}

// check returns an error for the first file under prefix that is missing or has changed.
func (list inventory) check(prefix string) error {
	return checkEach(list, func(entry inventoryEntry) error {
		info, err := os.Lstat(prefix + "/" + entry.name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s is missing", entry.name)
		case err != nil || entry.size == anySize:
			return err
		case info.Size() != entry.size:
			return fmt.Errorf("%s has %d bytes instead of %d", entry.name, info.Size(), entry.size)
		case info.ModTime().Unix() == entry.time:
			return nil
		}
		sum, err := checksum(prefix, entry.name)
		if err == nil && sum != entry.sum {
			return fmt.Errorf("%s has been changed", entry.name)
		}
		return err
	})
}

func checksum(dir, name string) (uint32, error) {
	in, err := os.Open(dir + "/" + name)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, in)
	return sum.Sum32(), err
}

// checkEach checks the items in parallel, and returns the error of the first item that fails. It uses every core,
// because every kiln command waits for this check.
func checkEach(items inventory, check func(inventoryEntry) error) error {
	chunks := slices.Collect(slices.Chunk(items, len(items)/runtime.GOMAXPROCS(0)+1))
	errs := make([]error, len(chunks))
	var group sync.WaitGroup
	for i, chunk := range chunks {
		group.Go(func() {
			for _, item := range chunk {
				errs[i] = check(item)
				if errs[i] != nil {
					return
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}
