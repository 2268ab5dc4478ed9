package archive

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/files"
)

// The limits of an archive from outside the build. A GPU build of PyTorch has about 20,000 entries, and unpacks to
// several GB.
const (
	MaxEntries      = 200_000
	MaxUnpackedSize = 32 << 30
	// maxLinkSize bounds the target of a symbolic link, since all targets are in memory until the end.
	maxLinkSize = 255
)

var (
	errUnpackedSize = fmt.Errorf("its unpacked size is over the limit of %s", humanize.IBytes(MaxUnpackedSize))
	errLinkSize     = fmt.Errorf("the link's target is over the limit of %d bytes", maxLinkSize)
)

// Links says which symbolic links an archive may contain.
type Links int

const (
	// NoLinks is the rule for a wheel.
	NoLinks Links = iota
	// DownwardLinks allows the links whose target is relative and has no "..", as all links in a tree are.
	DownwardLinks
	// anyLinks is the rule for a step's output, which can be a copy of the user's source.
	anyLinks
)

// checker decides whether an archive's members may be extracted. It sees each member once, in order.
type checker struct {
	links     Links
	unlimited bool
	// names has the clean name of each accepted member.
	names []string
	seen  map[string]bool
	size  int64
}

func (c *checker) check(m member) error {
	name := path.Clean(m.name)
	isLink := m.mode.Type() == fs.ModeSymlink
	switch {
	case !filepath.IsLocal(m.name):
		return outsideError(m.name)
	case name == "." && !m.mode.IsDir():
		return fmt.Errorf("its entry %.200q would replace the directory that it is unpacked into", m.name)
	case !c.unlimited && !utf8.ValidString(m.name):
		return fmt.Errorf("the name of its entry %.200q is not UTF-8", m.name)
	case c.seen[name]:
		return fmt.Errorf("it has the entry %.200q twice", m.name)
	case !c.unlimited && len(c.names) >= MaxEntries:
		return fmt.Errorf("it is over the limit of %d entries", MaxEntries)
	case !c.unlimited && m.size > MaxUnpackedSize-c.size:
		return errUnpackedSize
	case !c.unlimited && isLink && len(m.link) > maxLinkSize:
		return entryError(m.name, errLinkSize)
	case isLink && c.links == NoLinks:
		return fmt.Errorf("its entry %.200q is a symbolic link, which could lead outside its directory", m.name)
	case isLink && c.links == DownwardLinks && !leadsDown(m.link):
		return fmt.Errorf("its link %.200q could lead outside its directory", m.name)
	case !isLink && !m.mode.IsDir() && !m.mode.IsRegular():
		return fmt.Errorf("its entry %.200q is neither a file nor a symbolic link", m.name)
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[name] = true
	c.names = append(c.names, name)
	// Only a file's size is backed by content: a tar header of another type can claim a negative size.
	c.size += max(m.size, 0)
	return nil
}

func outsideError(name string) error {
	return fmt.Errorf("its entry %.200q would be written outside its directory", name)
}

// leadsDown also rejects a target such as "a/../b", which leaves the directory if a is a link to ".".
func leadsDown(target string) bool { return filepath.IsLocal(target) && target == path.Clean(target) }

// extractor writes checked members below one directory. os.Root keeps every write inside that directory. Links are
// created last, so that no member is written through a link either.
type extractor struct {
	root *os.Root
	// parent is the open directory of the previous member. os.Root opens each element of a path again for every call,
	// and an archive lists the files of one directory together.
	parent     *os.Root
	parentName string
	links      []member
	buffer     []byte
}

// extract creates dir, and calls addAll, which must pass each member to add.
func extract(dir string, addAll func(add func(member) error) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	e := &extractor{root: root, buffer: make([]byte, 64<<10)}
	defer e.closeParent()
	if err := addAll(func(m member) error { return entryError(m.name, e.add(m)) }); err != nil {
		return err
	}
	for _, m := range e.links {
		if err := root.Symlink(m.link, m.name); err != nil {
			return entryError(m.name, err)
		}
	}
	return nil
}

func entryError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its entry %.200q: %w", name, err)
}

// add skips a directory: as in files.CopyAll, a directory exists only if it has a file or a link.
func (e *extractor) add(m member) error {
	if m.mode.IsDir() {
		return nil
	}
	name := path.Clean(m.name)
	if err := e.openParent(path.Dir(name)); err != nil {
		return err
	}
	if m.mode.Type() == fs.ModeSymlink {
		e.links = append(e.links, member{name: name, link: m.link})
		return nil
	}
	return e.writeFile(path.Base(name), m.content, files.Mode(m.mode))
}

func (e *extractor) openParent(name string) error {
	if name == e.parentName {
		return nil
	}
	if err := e.root.MkdirAll(name, 0o755); err != nil {
		return err
	}
	parent, err := e.root.OpenRoot(name)
	if err != nil {
		return err
	}
	e.closeParent()
	e.parent, e.parentName = parent, name
	return nil
}

func (e *extractor) closeParent() {
	if e.parent != nil {
		e.parent.Close()
	}
}

func (e *extractor) writeFile(name string, content io.Reader, mode fs.FileMode) error {
	out, err := e.parent.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	defer out.Close()
	// The wrapper hides the file's ReadFrom method, which would ignore the buffer and allocate another.
	if _, err := io.CopyBuffer(struct{ io.Writer }{out}, content, e.buffer); err != nil {
		return err
	}
	// The umask applies to the mode that a file is created with.
	if err := out.Chmod(mode); err != nil {
		return err
	}
	return out.Close()
}
