package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/sys/files"
)

// A note is a step's lines of the build's summary. A note is not an output, so it is in no step's key.

// NotePath is the path of a step's note in the work directory.
func NotePath(step string) string { return "notes/" + step }

// WriteNote writes a step's note.
func (e Env) WriteNote(step, text string) error {
	return files.Write(e.Path(NotePath(step)), []byte(text))
}

// Noters lists the steps that write a note.
func (g Graph) Noters() Graph {
	return slices.DeleteFunc(slices.Clone(g), func(step Step) bool { return !step.Needs().Note })
}

// Summary joins the notes of a graph's Noters. The last step describes the output, so its note comes first.
func Summary(notes []string, took time.Duration) string {
	last := len(notes) - 1
	return fmt.Sprintf("\n%s%stime     %.1f s\n", notes[last], strings.Join(notes[:last], ""), took.Seconds())
}

// PrintNotices shows each notice that is not empty to the user.
func PrintNotices(notices ...string) {
	for _, notice := range notices {
		if notice != "" {
			fmt.Fprintln(os.Stderr, "note:", notice)
		}
	}
}
