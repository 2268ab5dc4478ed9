package run

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/plan"
)

// PrintSummary prints the notes of a finished build. read returns a file from the work directory that a step ran in.
// The last step describes the output, so its note comes first.
func PrintSummary(graph plan.Graph, start time.Time, read func(s plan.Step, path string) (string, error)) error {
	steps := slices.DeleteFunc(slices.Clone(graph), func(s plan.Step) bool { return !s.Needs().Note })
	notes := make([]string, len(steps))
	var group errgroup.Group
	for i, s := range steps {
		group.Go(func() (err error) {
			notes[(i+1)%len(notes)], err = read(s, plan.NotePath(s.Name()))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\n%stime     %.1f s\n", strings.Join(notes, ""), time.Since(start).Seconds())
	return nil
}
