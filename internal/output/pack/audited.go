package pack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/ctxio"
)

// audited is a tree's directory, in which a read fails unless it gives what the audit saw. A build can replace the tree
// at any time.
type audited struct {
	fs.ReadLinkFS
	files map[string]manifest.File
}

func (t Tree) audited(ctx context.Context) fs.FS {
	a := audited{ctxio.DirFS(ctx, t.Dir).(fs.ReadLinkFS), map[string]manifest.File{}}
	for _, file := range t.Manifest.Files {
		a.files[file.Path] = file
	}
	a.files[manifest.Path] = manifest.File{Path: manifest.Path, SHA256: t.ManifestSHA256}
	return a
}

func changed(name string) error {
	return fmt.Errorf("%s has changed since the audit: pack the tree again when no build is writing it", name)
}

func (a audited) ReadLink(name string) (string, error) {
	link, err := a.ReadLinkFS.ReadLink(name)
	if err == nil && link != a.files[name].Link {
		return "", changed(name)
	}
	return link, err
}

func (a audited) Open(name string) (fs.File, error) {
	in, err := a.ReadLinkFS.Open(name)
	if err != nil {
		return nil, err
	}
	const mostLinks = 8
	want := a.files[name]
	for i := 0; want.Link != "" && i < mostLinks; i++ {
		want = a.files[path.Join(path.Dir(want.Path), want.Link)]
	}
	return &auditedFile{in, name, want.SHA256, sha256.New()}, nil
}

type auditedFile struct {
	fs.File
	name, want string
	sum        hash.Hash
}

func (f *auditedFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	f.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && fmt.Sprintf("%x", f.sum.Sum(nil)) != f.want {
		return n, changed(f.name)
	}
	return n, err
}
