package files

import (
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// Copy copies one file of fsys to dst, and creates the parent directories of dst. If name is a symbolic link, Copy
// copies the file that the link points to. An existing file or link at dst is replaced, never written through.
func Copy(dst string, fsys fs.FS, name string) error {
	if err := makeParent(dst); err != nil {
		return err
	}
	_, err := copyFile(dst, fsys, name, nil)
	return err
}

// CopyEntry is like Copy, but copies a symbolic link as a link.
func CopyEntry(dst string, fsys fs.FS, name string) error {
	info, err := fs.Lstat(fsys, name)
	if err != nil {
		return ExplainName(name, err)
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return Copy(dst, fsys, name)
	}
	link, err := fs.ReadLink(fsys, name)
	if err != nil {
		return err
	}
	if err := makeParent(dst); err != nil {
		return err
	}
	return replaceWithSymlink(dst, link)
}

// copyFile copies one file into an existing directory, and returns the mode of the copy. If sum is not nil, copyFile
// also writes the content to sum, so that the file is read only once.
func copyFile(dst string, fsys fs.FS, name string, sum hash.Hash) (fs.FileMode, error) {
	in, err := fsys.Open(name)
	if err != nil {
		return 0, ExplainName(name, err)
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return 0, err
	}
	mode := Mode(info.Mode())
	var out *os.File
	err = createReplacing(dst, func() (err error) {
		out, err = os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	if err != nil {
		return 0, err
	}
	defer out.Close()
	if err := copyContent(out, in, sum); err != nil {
		return 0, err
	}
	return mode, closeWithMode(out, mode)
}

type copyBuffer [64 << 10]byte

// copyBuffers saves an allocation for each file, which matters in a source of 50,000 small files.
var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func copyContent(out *os.File, in io.Reader, sum hash.Hash) error {
	if sum == nil {
		// Between two files on disk, io.Copy lets the kernel copy the data.
		_, err := io.Copy(out, in)
		return err
	}
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	// The wrapper hides the file's ReadFrom method, which would ignore the buffer and allocate another.
	_, err := io.CopyBuffer(struct{ io.Writer }{out}, io.TeeReader(in, sum), buffer[:])
	return err
}

func replaceWithSymlink(path, link string) error {
	return createReplacing(path, func() error { return os.Symlink(link, path) })
}

// createReplacing calls create, which must fail with fs.ErrExist if path exists. In that case createReplacing removes
// the file or link at path, and calls create again. Writing into the old file would also change its other hard links,
// or the target of a symbolic link.
func createReplacing(path string, create func() error) error {
	err := create()
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Unlike os.Remove, Unlink never removes a directory.
	if err := syscall.Unlink(path); err != nil {
		return &fs.PathError{Op: "replace", Path: path, Err: err}
	}
	return create()
}
