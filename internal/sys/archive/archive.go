// Package archive writes and extracts tar and zip files. The same entries always give the same bytes: an archive
// records no owners, only the modes 0644 and 0755, and no file times unless the caller supplies them.
package archive

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"dagger/kiln/internal/sys/files"
)

// Entry selects one member of an archive.
type Entry struct {
	// Name is the member's path, both in the archive and in the file system that the content is read from.
	// A name that ends in a slash adds a directory, which need not exist in the file system.
	Name string
	// From, if set, replaces Name as the path in the file system.
	From string
	// Content, if not nil, is stored in place of a file from the file system.
	Content []byte
	// Mode, if not zero, replaces the file's permissions.
	Mode fs.FileMode
	// ModTime, if not zero, is recorded as the modification time. Only tar records it.
	ModTime time.Time
	// Optional skips the entry if the file does not exist.
	Optional bool
}

// member is a file, a directory or a symbolic link on its way into or out of an archive of either format.
type member struct {
	name    string
	mode    fs.FileMode // the permissions, plus fs.ModeDir or fs.ModeSymlink
	modTime time.Time
	link    string // the target of a symbolic link
	size    int64
	content io.ReadCloser // the content of a regular file
}

// encoder is the part of writing an archive that differs between formats.
type encoder interface {
	// storesLinks reports whether a symbolic link is stored as a link. Otherwise the link is followed.
	storesLinks() bool
	// begin writes a member's header, and returns the writer for the member's content.
	begin(m member) (io.Writer, error)
	// Close writes the end of the archive.
	Close() error
}

// write creates the archive at path, with the entries in the given order.
func write(path string, newEncoder func(io.Writer) encoder, fsys fs.FS, entries []Entry) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()
	enc := newEncoder(out)
	for _, entry := range entries {
		if err := writeEntry(enc, fsys, entry); err != nil {
			return err
		}
	}
	if err := enc.Close(); err != nil {
		return err
	}
	return out.Close()
}

func writeEntry(enc encoder, fsys fs.FS, entry Entry) error {
	m, err := open(fsys, entry, enc.storesLinks())
	if entry.Optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	m.name = entry.Name
	m.modTime = entry.ModTime
	if entry.Mode != 0 {
		m.mode = m.mode.Type() | entry.Mode
	}
	if m.content == nil {
		_, err := enc.begin(m)
		return err
	}
	defer m.content.Close()
	out, err := enc.begin(m)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, m.content)
	return err
}

// open finds an entry's type, size and content.
func open(fsys fs.FS, entry Entry, keepLink bool) (member, error) {
	if strings.HasSuffix(entry.Name, "/") {
		return member{mode: fs.ModeDir | 0o755}, nil
	}
	if entry.Content != nil {
		content := io.NopCloser(bytes.NewReader(entry.Content))
		return member{mode: 0o644, size: int64(len(entry.Content)), content: content}, nil
	}
	entry.Name = cmp.Or(entry.From, entry.Name)
	if keepLink {
		info, err := fs.Lstat(fsys, entry.Name)
		if err != nil {
			return member{}, files.ExplainName(entry.Name, err)
		}
		if info.Mode().Type() == fs.ModeSymlink {
			// macOS applies a link's mode.
			link, err := fs.ReadLink(fsys, entry.Name)
			return member{mode: fs.ModeSymlink | 0o777, link: link}, err
		}
	}
	in, err := fsys.Open(entry.Name)
	if err != nil {
		return member{}, files.ExplainName(entry.Name, err)
	}
	// Take the size from the open file, because another process may have replaced the file since it was listed.
	info, err := in.Stat()
	if err != nil {
		in.Close()
		return member{}, err
	}
	return member{mode: files.Mode(info.Mode()), size: info.Size(), content: in}, nil
}

func entriesNamed(names []string) []Entry {
	entries := make([]Entry, len(names))
	for i, name := range names {
		entries[i].Name = name
	}
	return entries
}
