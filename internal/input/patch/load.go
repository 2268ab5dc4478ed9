package patch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// Set is the patches of one source.
type Set struct {
	// Patches are in the order in which they are applied.
	Patches []Patch
	// Skipped names the other entries of the directories, each with the reason.
	Skipped []string

	// nested has the patches in subdirectories, by their paths.
	nested map[string]Patch
}

var (
	patchName = regexp.MustCompile(`(?i)\.(patch|diff)(\.txt)?$`)
	// A file with such a name is a patch if it has a diff. quilt's patches need no extension.
	possibleName = regexp.MustCompile(`(?i)^[^.]+$|\.(mbox|eml)$`)
	// usualExtras matches the other files that a directory of patches usually has.
	usualExtras = regexp.MustCompile(`(?i)^(\.(git.*|pc|editorconfig|keep)|readme(\.(md|txt|rst))?)$|` +
		`0000-cover-letter\.patch$`)
	turnedOff = regexp.MustCompile(`(?i)\.(disabled?|off|skip|bak|old|orig|rej)$`)
)

// IsNamedLikeOne reports whether a directory's file of that name can be a patch.
func IsNamedLikeOne(name string) bool {
	return patchName.MatchString(name) || possibleName.MatchString(filepath.Base(name))
}

// Load reads patches and directories of them. It refuses to leave out a patch, unless the user has turned that off.
func Load(paths ...string) (Set, error) {
	s := Set{nested: map[string]Patch{}}
	for _, given := range paths {
		earlier := len(s.Patches)
		info, err := os.Stat(given)
		switch {
		case err != nil:
		case info.IsDir():
			err = s.addDir(given)
		default:
			err = s.add(given)
		}
		if err != nil {
			return s, err
		}
		s.dropRepeated(earlier)
	}
	var lost []string
	for name, nested := range s.nested {
		if !slices.ContainsFunc(s.Patches, func(p Patch) bool { return p.Text == nested.Text }) {
			lost = append(lost, name)
		}
	}
	if lost != nil {
		return s, fmt.Errorf("the patch %s is in a subdirectory, so it would not be applied: name that directory too, "+
			"or list the patches to apply in a file called %s", slices.Min(lost), seriesFile)
	}
	return s, nil
}

// dropRepeated drops the patches that the first few already include, as when a file is given beside its directory.
func (s *Set) dropRepeated(first int) {
	added := slices.Clone(s.Patches[first:])
	s.Patches = s.Patches[:first]
	for _, p := range added {
		if slices.ContainsFunc(s.Patches[:first], func(e Patch) bool { return e.Name == p.Name && e.Text == p.Text }) {
			s.Skipped = append(s.Skipped, "the second "+p.Name+", which is the same patch")
		} else {
			s.Patches = append(s.Patches, p)
		}
	}
}

func (s *Set) add(file string) error {
	p, err := readFile(file)
	if err == nil {
		s.Patches = append(s.Patches, p)
	}
	return err
}

func readFile(file string) (Patch, error) {
	in, err := os.Open(file)
	if err != nil {
		return Patch{}, err
	}
	defer in.Close()
	p, err := Read(filepath.Base(file), in)
	if err != nil {
		return p, fmt.Errorf("the patch %s: %w", filepath.Base(file), err)
	}
	return p, nil
}

func (s *Set) addDir(dir string) error {
	order, err := readSeries(dir)
	if err != nil {
		return err
	}
	count, skipped := len(s.Patches), len(s.Skipped)
	for _, name := range order.listed {
		if err := s.add(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		isExtra := usualExtras.MatchString(path.Base(name)) || files.IsEditorFile(name)
		switch {
		case err != nil:
			return err
		case isExtra && entry.IsDir():
			return fs.SkipDir
		case isExtra || entry.IsDir() || name == seriesFile || slices.Contains(order.listed, name):
			return nil
		}
		return s.addEntry(dir, name, order)
	})
	if err == nil && len(s.Patches) == count && len(s.Skipped) > skipped && !order.exists {
		for _, entry := range s.Skipped[skipped:] {
			if strings.HasSuffix(entry, hasNoDiff) {
				return fmt.Errorf("the directory of patches has no patch, but %s: name the directory that has them",
					entry)
			}
		}
	}
	return err
}

const hasNoDiff = ", which has no diff"

func (s *Set) addEntry(dir, name string, order series) error {
	isNested := path.Dir(name) != "."
	if turnedOff.MatchString(name) || slices.Contains(order.commented, name) || order.exists && isNested {
		s.Skipped = append(s.Skipped, name+", which is turned off")
		return nil
	}
	p, err := readFile(filepath.Join(dir, name))
	switch {
	case errors.Is(err, errNoDiff) && !patchName.MatchString(name):
		s.Skipped = append(s.Skipped, name+hasNoDiff)
	case err != nil:
		return err
	case isNested:
		s.nested[name] = p
	case order.exists:
		return fmt.Errorf("the patch %s is not in the file %s: add it there, after a # to leave it out", name,
			seriesFile)
	case !IsNamedLikeOne(name):
		return fmt.Errorf("%s has a diff, but is not named like a patch: end its name in .patch, or in .disabled", name)
	default:
		s.Patches = append(s.Patches, p)
	}
	return nil
}

// seriesFile is quilt's list of patches.
const seriesFile = "series"

type series struct {
	exists bool
	// commented has the words of the comments.
	listed, commented []string
}

var stripOption = regexp.MustCompile(`^(-p ?\d)?$`)

func readSeries(dir string) (series, error) {
	in, err := os.Open(filepath.Join(dir, seriesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return series{}, nil
	}
	if err != nil {
		return series{}, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(files.DecodeText(in), MaxSize))
	s := series{exists: true}
	for line := range strings.Lines(string(text)) {
		entry, comment, _ := strings.Cut(line, "#")
		s.commented = append(s.commented, strings.Fields(comment)...)
		words := strings.Fields(entry)
		if len(words) == 0 {
			continue
		}
		if !filepath.IsLocal(words[0]) || !stripOption.MatchString(strings.Join(words[1:], " ")) {
			return s, fmt.Errorf("the file %s has the line %.200q: give only the path of a patch in that directory",
				seriesFile, strings.TrimSpace(entry))
		}
		s.listed = append(s.listed, path.Clean(words[0]))
	}
	return s, err
}
