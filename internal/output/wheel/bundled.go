package wheel

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
)

// Library is a shared library from another project that a wheel bundles.
type Library struct {
	// Path is the library's path in the wheel.
	Path string
	// Original is the name of the file that the library was copied from.
	Original string
	// Hash is the first digits of the original file's SHA-256. Hash is empty unless auditwheel bundled the library.
	Hash string
}

var (
	// auditwheel inserts the hash before the first dot of the file name.
	auditwheelLibrary = regexp.MustCompile(`^[^/]+\.libs/([^./]+)-([0-9a-f]{8})(\.[^/]+)$`)
	delocateLibrary   = regexp.MustCompile(`(^|[/.])dylibs/[^/]+$`)
)

// parseLibrary parses the path of a file in a wheel, and reports whether the file is a bundled library.
func parseLibrary(name string) (Library, bool) {
	match := auditwheelLibrary.FindStringSubmatch(name)
	if match != nil {
		return Library{Path: name, Original: match[1] + match[3], Hash: match[2]}, true
	}
	isOpenMP := binary.OpenMPRuntime(name) != "" && !strings.Contains(name, ".dist-info/")
	return Library{Path: name, Original: path.Base(name)}, isOpenMP || delocateLibrary.MatchString(name)
}

// Bundled lists the libraries that a repair added to the wheel, and the wheel's OpenMP runtime.
func (w *Wheel) Bundled() ([]Library, error) {
	names, err := files.List(os.DirFS(w.Dir))
	if err != nil {
		return nil, err
	}
	var libraries []Library
	for _, name := range names {
		library, isBundled := parseLibrary(name)
		if isBundled {
			libraries = append(libraries, library)
		}
	}
	return libraries, nil
}

// Name returns the library's name without its extension and version, such as libgfortran.
func (l Library) Name() string {
	name, _, _ := strings.Cut(l.Original, ".")
	return name
}

// Licences returns the directory for the licence files of a bundled library or project.
func (w *Wheel) Licences(name string) string { return w.Path(w.Info, "licenses", name) }

// CheckLicences returns an error if the wheel bundles a library without its licence.
func (w *Wheel) CheckLicences() error {
	libraries, err := w.Bundled()
	if err != nil {
		return err
	}
	var missing []string
	for _, library := range libraries {
		// A missing directory counts as an empty directory.
		texts, _ := files.List(os.DirFS(w.Licences(library.Name())))
		if len(texts) == 0 {
			missing = append(missing, library.Path)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s has no licence for %s: link a packaged library or a static one, "+
			"or add the licence to %s/licenses before you publish the wheel",
			w.Name, strings.Join(missing, ", "), w.Info)
	}
	return nil
}
