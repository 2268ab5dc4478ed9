// Package ctxio makes reads fail once a context is cancelled, so that a signal interrupts work on very large files.
package ctxio

import (
	"context"
	"io"
	"io/fs"
	"os"
)

// Reader returns a reader that fails with ctx's error once ctx is cancelled.
func Reader(ctx context.Context, in io.Reader) io.Reader { return reader{ctx, in} }

type reader struct {
	ctx context.Context
	in  io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	}
	return r.in.Read(p)
}

// ReaderAt is like Reader, for random access.
func ReaderAt(ctx context.Context, in io.ReaderAt) io.ReaderAt { return readerAt{ctx, in} }

type readerAt struct {
	ctx context.Context
	in  io.ReaderAt
}

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	}
	return r.in.ReadAt(p, offset)
}

// DirFS is like os.DirFS, but listing a directory and reading a file fail with ctx's error once ctx is cancelled.
func DirFS(ctx context.Context, dir string) fs.FS {
	return dirFS{os.DirFS(dir).(fs.ReadLinkFS), ctx}
}

type dirFS struct {
	fs.ReadLinkFS
	ctx context.Context
}

func (d dirFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if d.ctx.Err() != nil {
		return nil, d.ctx.Err()
	}
	return fs.ReadDir(d.ReadLinkFS, name)
}

func (d dirFS) Open(name string) (fs.File, error) {
	in, err := d.ReadLinkFS.Open(name)
	if err != nil {
		return nil, err
	}
	return file{in, d.ctx}, nil
}

type file struct {
	fs.File
	ctx context.Context
}

func (f file) Read(p []byte) (int, error) { return reader{f.ctx, f.File}.Read(p) }
