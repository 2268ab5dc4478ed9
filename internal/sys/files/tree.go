package files

import (
	"cmp"
	"crypto/sha256"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Entry is a file or a symbolic link to copy.
type Entry struct {
	// Name is the entry's path relative to the destination directory.
	Name string
	// From is the file's path in the source, if that path differs from Name.
	From string
	// Link is the target of a symbolic link. Link is empty for a file.
	Link string
}

func (e Entry) sourceName() string { return cmp.Or(e.From, e.Name) }

// Digest describes a file that CopyAndHash copied.
type Digest struct {
	Mode   fs.FileMode
	SHA256 []byte
}

// CopyAll copies every file and symbolic link of fsys into dst. An existing file or link with the same name is
// replaced, never written through. Empty directories are not copied. If the root of fsys does not exist, the error
// is fs.ErrNotExist.
func CopyAll(dst string, fsys fs.FS) error {
	_, entries, err := listTree(fsys)
	if err != nil {
		return err
	}
	return CopyEntries(dst, fsys, entries)
}

// CopyTree is like CopyAll, but also copies empty directories, and gives dst and every copied directory mode 0755
// whatever the umask is.
func CopyTree(dst string, fsys fs.FS) error {
	dirs, entries, err := listTree(fsys)
	if err != nil {
		return err
	}
	for _, name := range dirs {
		dir := filepath.Join(dst, name)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := os.Chmod(dir, 0o755); err != nil {
			return err
		}
	}
	return CopyEntries(dst, fsys, entries)
}

// CopyEntries is like CopyAll, but copies only the given entries. If two entries have the same Name, the later entry
// wins.
func CopyEntries(dst string, fsys fs.FS, entries []Entry) error {
	return placeEntries(dst, entries, func(i int, to string) error {
		_, err := copyFile(to, fsys, entries[i].sourceName(), nil)
		return err
	})
}

// CopyAndHash copies the given entries of the directory src into dst, and returns one Digest for each entry. The
// Digest of a symbolic link is empty.
func CopyAndHash(dst, src string, entries []Entry) ([]Digest, error) {
	digests := make([]Digest, len(entries))
	err := placeEntries(dst, entries, func(i int, to string) error {
		sum := sha256.New()
		mode, err := copyFile(to, diskDir(src), entries[i].sourceName(), sum)
		digests[i] = Digest{Mode: mode, SHA256: sum.Sum(nil)}
		return err
	})
	return digests, err
}

// HardLink creates hard links in dst to the given entries of the directory src. It copies a file that cannot be
// linked, for example because dst is on another file system.
func HardLink(dst, src string, entries []Entry) error {
	return placeEntries(dst, entries, func(i int, to string) error {
		name := entries[i].sourceName()
		err := os.Link(filepath.Join(src, name), to)
		if err != nil {
			_, err = copyFile(to, diskDir(src), name, nil)
		}
		return err
	})
}

// placeEntries is the loop behind every tree copy. It creates the parent directories and the symbolic links, and
// calls placeFile with the index and the destination path of each file.
//
// Directories are filled in parallel. The entries of one directory are written in order, because the kernel locks a
// directory while it creates a file there, so more goroutines would only wait for each other.
func placeEntries(dst string, entries []Entry, placeFile func(i int, to string) error) error {
	indexesByDir := map[string][]int{}
	for i, entry := range entries {
		dir := path.Dir(entry.Name)
		indexesByDir[dir] = append(indexesByDir[dir], i)
	}
	place := func(i int) error {
		to := filepath.Join(dst, entries[i].Name)
		if entries[i].Link != "" {
			return replaceWithSymlink(to, entries[i].Link)
		}
		return placeFile(i, to)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for dir, indexes := range indexesByDir {
		group.Go(func() error {
			if err := os.MkdirAll(filepath.Join(dst, dir), 0o755); err != nil {
				return err
			}
			for _, i := range indexes {
				if err := place(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// listTree returns the directories of fsys, parents first, and all its other entries.
func listTree(fsys fs.FS) (dirs []string, entries []Entry, err error) {
	err = fs.WalkDir(fsys, ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil {
			return ExplainName(name, err)
		}
		switch {
		case item.IsDir():
			dirs = append(dirs, name)
		case item.Type() == fs.ModeSymlink:
			link, err := fs.ReadLink(fsys, name)
			if err != nil {
				return ExplainName(name, err)
			}
			entries = append(entries, Entry{Name: name, Link: link})
		default:
			entries = append(entries, Entry{Name: name})
		}
		return nil
	})
	return dirs, entries, err
}

// diskDir opens the files of a directory. Unlike os.DirFS, it accepts names that are not UTF-8, which a user's source
// may contain, and its errors give the full path.
type diskDir string

func (d diskDir) Open(name string) (fs.File, error) { return os.Open(filepath.Join(string(d), name)) }
