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
// ccache's direct mode records the headers that a compile found, but not the paths that the compiler tried without
// success. So direct mode would miss a new header that shadows an old header, or that __has_include tests for. With
// Names in the direct mode's key, a new file makes ccache run the preprocessor, and the preprocessor's output decides
// whether the cached object is still valid.
type Names struct{ hash hash.Hash }

// NewNames returns an empty Names.
func NewNames() Names { return Names{sha256.New()} }

// Add adds the names of files that do not exist yet, or other text that affects which files a compile sees.
func (n Names) Add(names ...string) {
	for _, name := range names {
		fmt.Fprint(n.hash, name, "\x00")
	}
}

// neverIncluded matches documentation, scripts, images and build files.
var neverIncluded = regexp.MustCompile(`^CMakeLists\.txt$|\.(md|rst|py|pyc|sh|ya?ml|cmake|png|jpe?g|svg|gif)$`)

// AddDir adds the relative names of the files below a directory, which need not exist.
func (n Names) AddDir(dir string) error {
	return n.walk(dir, func(name string) bool { return !neverIncluded.MatchString(name) })
}

var headerName = regexp.MustCompile(`\.(h|hh|hpp|hxx|cuh|inc|inl|ipp|tcc|def)$`)

// IsHeader reports whether a file has the extension of a header.
func IsHeader(name string) bool { return headerName.MatchString(name) }

// AddHeaders is like AddDir, but adds only headers. Use it for a build directory, whose other files differ between
// builds.
func (n Names) AddHeaders(dir string) error { return n.walk(dir, IsHeader) }

func (n Names) walk(dir string, wanted func(name string) bool) error {
	// The trailing slash makes the walk follow a root that is itself a symbolic link.
	root := filepath.Clean(dir) + "/"
	// An empty name separates this directory's names from the next directory's names.
	defer n.Add("")
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
			// The compiler cannot read this path either.
			return nil
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			// The target matters, because a link to a directory makes more names reachable.
			link, err := os.Readlink(path)
			n.Add(strings.TrimPrefix(path, root), link)
			return err
		case !entry.IsDir() && wanted(entry.Name()):
			n.Add(strings.TrimPrefix(path, root))
		}
		return nil
	})
}

// Env returns an environment variable that adds the hash to the direct mode's key only. ccache has no setting for
// this, but it does hash the include-path variables in that way. The variable is harmless: it applies only to
// Objective-C++, and names a directory that does not exist.
func (n Names) Env() string {
	return fmt.Sprintf("OBJCPLUS_INCLUDE_PATH=kiln-names-%x", n.hash.Sum(nil))
}
