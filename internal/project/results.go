package project

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
)

// Result is the end of one target's build.
type Result struct {
	Target   string
	UpToDate bool
	Took     time.Duration
	Err      error
}

// Results has a result for each selected target.
type Results []Result

// Table sums the results up.
func (results Results) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "target\ttime\tresult")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%.1f s\t%s\n", r.Target, r.Took.Seconds(), r.status())
	}
	_ = table.Flush() // a strings.Builder does not fail
	return text.String()
}

func (r Result) status() string {
	failure, isOfStep := errors.AsType[*plan.Error](r.Err)
	switch {
	case isOfStep:
		return "failed in step " + failure.Step
	case errors.As(r.Err, new(spec.Problems)):
		return "refused"
	case r.Err != nil:
		return "failed"
	case r.UpToDate:
		return "up to date"
	}
	return "built"
}

// Err repeats the error of each failed target, which the later targets' logs have scrolled away. It is nil if no target
// failed.
func (results Results) Err() error {
	var failures []string
	for _, r := range results {
		if r.Err != nil {
			failures = append(failures, r.Target+": "+source.MaskLogins(r.Err.Error()))
		}
	}
	if failures == nil {
		return nil
	}
	return fmt.Errorf("%d of %d targets failed\n%s", len(failures), len(results), strings.Join(failures, "\n"))
}
