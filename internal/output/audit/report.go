package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"dagger/kiln/internal/output/manifest"
)

// The values of Result.Status. Only Failed fails the audit.
const (
	Passed  = "passed"
	Failed  = "failed"
	Skipped = "skipped"
	Waived  = "waived"
	Warning = "warning"
)

// Report is an audit's outcome, and what `verify --json` prints.
type Report struct {
	Passed bool     `json:"passed"`
	Built  string   `json:"built"`
	RunsOn []string `json:"runsOn"`
	// Driver says in words which NVIDIA driver the output needs, and NVIDIADriver has the numbers if they are known.
	Driver       string                 `json:"driver,omitempty"`
	NVIDIADriver *manifest.NVIDIADriver `json:"nvidiaDriver,omitempty"`
	// Sizes is in bytes, by the output's top directories and files.
	Sizes  map[string]int64 `json:"sizes"`
	Checks []Result         `json:"checks"`
}

// Result is the outcome of one check.
type Result struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// Note says why the check was skipped, or what the check left out.
	Note     string   `json:"note,omitempty"`
	Findings []string `json:"findings,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
}

func (r *Result) failf(format string, args ...any) {
	r.Status = Failed
	r.Findings = append(r.Findings, fmt.Sprintf(format, args...))
}

// failIf reports a finding, unless the finding is empty.
func (r *Result) failIf(finding string) {
	if finding != "" {
		r.failf("%s", finding)
	}
}

func (r *Result) skip(why string) error {
	r.Status = Skipped
	r.Note = why
	return nil
}

// Table has a line for each check, with what it found below.
func (r Report) Table() string { return table(r.Checks) }

func table(results []Result) string {
	const most = 10
	var text strings.Builder
	for _, result := range results {
		heading := fmt.Sprintf("%-7s  %-12s  %s", result.Status, result.Name, result.Note)
		text.WriteString(strings.TrimSpace(heading) + "\n")
		lines := slices.Clone(result.Findings[:min(most, len(result.Findings))])
		if more := len(result.Findings) - most; more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		if result.Remedy != "" {
			lines = append(lines, "remedy: "+result.Remedy)
		}
		for _, line := range lines {
			text.WriteString("         " + strings.ReplaceAll(line, "\n", "\n           ") + "\n")
		}
	}
	return Printable(text.String())
}

// Printable replaces control characters, so that text from an output or a manifest cannot control the terminal.
func Printable(text string) string {
	return strings.Map(func(c rune) rune {
		if c != '\n' && !unicode.IsPrint(c) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

func (r Report) with(statuses ...string) []Result {
	hasOtherStatus := func(result Result) bool { return !slices.Contains(statuses, result.Status) }
	return slices.DeleteFunc(slices.Clone(r.Checks), hasOtherStatus)
}

// Err lists the failed checks of a build, and is nil if there are none.
func (r Report) Err() error {
	if r.Passed {
		return nil
	}
	failed := r.with(Failed)
	text := "the output failed its audit\n" + table(failed)
	if slices.ContainsFunc(failed, func(result Result) bool { return result.Name == Files }) {
		return errors.New(text + "the check of files cannot be waived")
	}
	return errors.New(text + "to take it as it is, name the check in --waive")
}
