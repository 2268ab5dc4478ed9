package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// inventory lists the files of an install. It records only sizes: container layers and restored archives do not
// preserve times or inodes, and hashing would take seconds.
type inventory []inventoryEntry

type inventoryEntry struct {
	name string
	size int64
}

// anySize is the size of an entry that only has to exist, such as a symbolic link.
const anySize = -1

// inventoryEnd is the last line of an inventory. It shows that the inventory itself is not truncated.
const inventoryEnd = "end\n"

var errBadInventory = errors.New(installedMark + " is cut short or malformed")

// isBytecode reports whether a file is Python bytecode, which Python may rewrite or remove.
func isBytecode(name string) bool { return strings.HasSuffix(name, ".pyc") }

func takeInventory(prefix string) (inventory, error) {
	var list inventory
	err := fs.WalkDir(os.DirFS(prefix), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isBytecode(name) {
			return err
		}
		if !entry.Type().IsRegular() {
			list = append(list, inventoryEntry{name, anySize})
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		list = append(list, inventoryEntry{name, info.Size()})
		return nil
	})
	return list, err
}

// text serializes the inventory, with one line for each file: the size and the quoted name.
func (list inventory) text() []byte {
	var text []byte
	for _, entry := range list {
		text = fmt.Appendf(text, "%d %q\n", entry.size, entry.name)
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
		number, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		size, sizeErr := strconv.ParseInt(number, 10, 64)
		name, nameErr := strconv.Unquote(quoted)
		if sizeErr != nil || nameErr != nil {
			return nil, errBadInventory
		}
		list = append(list, inventoryEntry{name, size})
	}
	return list, nil
}

// check returns an error for the first file under prefix that is missing or has the wrong size.
func (list inventory) check(prefix string) error {
	return checkEach(list, func(entry inventoryEntry) error {
		size, err := sizeOf(prefix, entry.name)
		if err != nil {
			return err
		}
		if entry.size != anySize && size != entry.size {
			return fmt.Errorf("%s has %d bytes instead of %d", entry.name, size, entry.size)
		}
		return nil
	})
}

func sizeOf(dir, name string) (int64, error) {
	info, err := os.Lstat(dir + "/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s is missing", name)
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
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
