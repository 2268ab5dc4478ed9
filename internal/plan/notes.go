package plan

import (
	"fmt"
	"os"

	"dagger/kiln/internal/sys/files"
)

// A note is a step's lines of the build's summary. A note is not an output, so it is in no step's key.

// NotePath is the path of a step's note in the work directory.
func NotePath(step string) string { return "notes/" + step }

// WriteNote writes a step's note.
func (e Env) WriteNote(step, text string) error {
	return files.Write(e.Path(NotePath(step)), []byte(text))
}

// PrintNotices shows each notice that is not empty to the user.
func PrintNotices(notices ...string) {
	for _, notice := range notices {
		if notice != "" {
			fmt.Fprintln(os.Stderr, "note:", notice)
		}
	}
}
