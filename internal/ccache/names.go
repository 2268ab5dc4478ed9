package ccache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Names is a hash of the names of all files that a compile could include.
//
// ccache's direct mode remembers the headers that a compile found, and not those that it looked for in vain. It would
// miss a new header that shadows an old one, or that __has_include asks for. With Names in the key of that mode, a new
// file makes ccache run the preprocessor, whose output decides whether the object is still good.
type Names struct{ hash hash.Hash }

// NewNames returns the hash of no names.
func NewNames() Names { return Names{sha256.New()} }

// Add adds names that are on no disk yet, or other text that decides which files a compile sees.
func (n Names) Add(names ...string) {
	for _, name := range names {
		fmt.Fprint(n.hash, name, "\x00")
	}
}

// Documentation, scripts, pictures and build files.
var neverIncluded = regexp.MustCompile(`^CMakeLists\.txt$|\.(md|rst|py|pyc|sh|ya?ml|cmake|png|jpe?g|svg|gif)$`)

// AddDir adds the relative names of the files below a directory, which need not exist.
func (n Names) AddDir(dir string) error {
	return n.walk(dir, func(name string) bool { return !neverIncluded.MatchString(name) })
}

var header = regexp.MustCompile(`\.(h|hh|hpp|hxx|cuh|inc|inl|ipp|tcc|def)$`)

// IsHeader reports whether a file is named as headers are.
func IsHeader(name string) bool { return header.MatchString(name) }

// AddHeaders is AddDir for a build directory, whose other files differ between builds.
func (n Names) AddHeaders(dir string) error { return n.walk(dir, IsHeader) }

func (n Names) walk(dir string, wanted func(name string) bool) error {
	// The slash makes the walk follow a directory that is itself a link.
	root := filepath.Clean(dir) + "/"
	defer n.Add("")
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
			// The compiler finds nothing there either.
			return nil
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			// A link to a directory adds names too.
			link, err := os.Readlink(path)
			n.Add(strings.TrimPrefix(path, root), link)
			return err
		case !entry.IsDir() && wanted(entry.Name()):
			n.Add(strings.TrimPrefix(path, root))
		}
		return nil
	})
}

// Env is the variable that puts the hash into the key of the direct mode alone. ccache has no setting for that, but
// treats the include paths of the environment so. This one, for Objective-C++, names a directory that does not exist.
func (n Names) Env() string {
	return fmt.Sprintf("OBJCPLUS_INCLUDE_PATH=kiln-names-%x", n.hash.Sum(nil))
}
