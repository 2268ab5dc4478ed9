package wheel

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/files"
)

// Library is a shared library of another project that a wheel bundles.
type Library struct {
	// Path is its place in the wheel, and Original the name of the file that it was copied from.
	Path, Original string
	// Hash starts the SHA-256 of that file. It is empty unless auditwheel bundled the library.
	Hash string
}

var (
	// auditwheel puts the hash in front of the first dot of the name.
	grafted   = regexp.MustCompile(`^[^/]+\.libs/([^./]+)-([0-9a-f]{8})(\.[^/]+)$`)
	delocated = regexp.MustCompile(`(^|[/.])dylibs/[^/]+$`)
)

// parseLibrary reports whether a file of a wheel is a bundled library.
func parseLibrary(name string) (Library, bool) {
	if match := grafted.FindStringSubmatch(name); match != nil {
		return Library{Path: name, Original: match[1] + match[3], Hash: match[2]}, true
	}
	isOpenMP := binary.OpenMPRuntime(name) != "" && !strings.Contains(name, ".dist-info/")
	return Library{Path: name, Original: path.Base(name)}, isOpenMP || delocated.MatchString(name)
}

// Bundled lists what a repair added to the wheel, and its OpenMP runtime.
func (w *Wheel) Bundled() ([]Library, error) {
	names, err := files.List(os.DirFS(w.Dir))
	if err != nil {
		return nil, err
	}
	var libraries []Library
	for _, name := range names {
		if library, isBundled := parseLibrary(name); isBundled {
			libraries = append(libraries, library)
		}
	}
	return libraries, nil
}

// Name is the library's without its version, such as libgfortran.
func (l Library) Name() string {
	name, _, _ := strings.Cut(l.Original, ".")
	return name
}

// Licences is the directory for the licence files of a bundled library or project.
func (w *Wheel) Licences(name string) string { return w.Path(w.Info, "licenses", name) }

// CheckLicences refuses a wheel that bundles a library without its licence.
func (w *Wheel) CheckLicences() error {
	libraries, err := w.Bundled()
	if err != nil {
		return err
	}
	var missing []string
	for _, library := range libraries {
		// A directory that is not there has no files either.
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
