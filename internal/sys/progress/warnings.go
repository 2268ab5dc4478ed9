package progress

import (
	"regexp"
	"strings"
)

// shownWarnings is how many different compiler warnings a step prints.
const shownWarnings = 5

var (
	// warningLine matches the first line of a warning of GCC, clang or nvcc about a line of source code.
	warningLine = regexp.MustCompile(`^\S.*(:\d+|\(\d+\)): warning(:| #)`)
	// warningContext matches the other lines of such a warning that are not indented.
	warningContext = regexp.MustCompile(`^In file included from |^(\S.*: )?(In|At) [a-z ]+('.*'[:,]|:)$|` +
		`^\S.*:\d+: +(note: |(recursively )?required |in )|^\d+ warnings? generated|^Remark: The warnings can be`)
)

// warnings shortens the warnings of the compilers that Ninja runs, because upstream's code can have thousands. The
// output of a command that failed stays whole.
type warnings struct {
	// isShortening is true after a status line of Ninja, unless that line's command has failed.
	isShortening bool
	inWarning    bool
	seen         map[string]bool
}

// startCommand is called for each status line of Ninja, which the command's output follows.
func (w *warnings) startCommand() { w.isShortening, w.inWarning = true, false }

// shows reports whether to print the next line.
func (w *warnings) shows(line string) bool {
	if strings.HasPrefix(line, "FAILED: ") {
		w.isShortening = false
	}
	switch {
	case !w.isShortening:
		return true
	case warningLine.MatchString(line):
		isNew := !w.seen[line]
		w.inWarning, w.seen[line] = true, true
		return isNew && len(w.seen) <= shownWarnings
	case warningContext.MatchString(line):
		w.inWarning = true
	case !strings.HasPrefix(line, " "):
		w.inWarning = false
	}
	return !w.inWarning
}

// hidden is the number of different warnings that were not printed.
func (w *warnings) hidden() int { return max(0, len(w.seen)-shownWarnings) }
