package spec

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// Directory is the path of one of the user's directories, which a build only reads. Under Dagger, which has no paths,
// it is the name of the input.
type Directory string

// File is like Directory, for one file.
type File string

// Paths lists some of the user's files and directories. Under Dagger, each is the name of a directory.
type Paths []string

// Words is a list of arguments as one string with a shell's quoting.
type Words string

// JoinWords quotes a list of arguments.
func JoinWords(words []string) Words { return Words(shellquote.Join(words...)) }

// List returns the arguments. It returns none for broken quoting, which a Resolver reports.
func (w Words) List() []string {
	words, err := shellquote.Split(string(w))
	if err != nil || len(words) == 0 {
		return nil
	}
	return words
}

// String, Type and Set make Words a flag. Each use of the flag adds to the earlier uses.
func (w *Words) String() string { return string(*w) }

// Type is the type that help shows.
func (w *Words) Type() string { return "string" }

// Set appends more arguments.
func (w *Words) Set(value string) error {
	if *w != "" {
		*w += " "
	}
	*w += Words(value)
	return nil
}

// Items splits the values of a list flag, and drops repeats. Besides commas, people separate items with spaces, and
// with semicolons as in CMake.
func Items(values ...string) []string {
	isSeparator := func(c rune) bool { return strings.ContainsRune(",; \t", c) }
	var items []string
	isListed := map[string]bool{}
	for item := range strings.FieldsFuncSeq(strings.Join(values, ","), isSeparator) {
		if !isListed[item] {
			items, isListed[item] = append(items, item), true
		}
	}
	return items
}

// InWords joins names for a sentence, as in "a, b and c".
func InWords(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
