package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
)

// result is the end of one target's build.
type result struct {
	Target   string
	UpToDate bool
	// IsGiven says that --built has the target's output.
	IsGiven bool
	Took    time.Duration
	Err     error
}

// results has a result for each selected target.
type results []result

// Table sums the results up.
func (all results) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "target\ttime\tresult")
	for _, r := range all {
		fmt.Fprintf(table, "%s\t%.1f s\t%s\n", r.Target, r.Took.Seconds(), r.status())
	}
	_ = table.Flush() // a strings.Builder does not fail
	return text.String()
}

func (r result) status() string {
	failure, isOfStep := errors.AsType[*plan.Error](r.Err)
	switch {
	case isOfStep:
		return "failed in step " + failure.Step
	case errors.As(r.Err, new(spec.Problems)):
		return "refused"
	case r.Err != nil:
		return "failed"
	case r.IsGiven:
		return "built earlier"
	case r.UpToDate:
		return "up to date"
	}
	return "built"
}

func (all results) failures() results {
	return slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.Err == nil })
}

func (all results) hasFailed(target string) bool {
	return slices.ContainsFunc(all.failures(), func(r result) bool { return r.Target == target })
}

// Err repeats the error of each failed target, which the later targets' logs have scrolled away. It is nil if no target
// failed.
func (all results) Err() error {
	var lines []string
	for _, r := range all.failures() {
		lines = append(lines, r.Target+": "+source.MaskLogins(r.Err.Error()))
	}
	if lines == nil {
		return nil
	}
	return fmt.Errorf("%d of %d targets failed\n%s", len(lines), len(all), strings.Join(lines, "\n"))
}
