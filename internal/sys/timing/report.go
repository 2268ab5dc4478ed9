package timing

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// Report returns the tables of --timings for a build that began at start. A step that began earlier came from Dagger's
// cache.
func Report(start time.Time, steps []Step) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nstep\tstart\ttime\tphases")
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Start.Compare(b.Start) })
	var compiles []Compile
	for _, step := range steps {
		if step.Start.Before(start) {
			fmt.Fprintf(table, "%s\t\tcached\t\n", step.Name)
			continue
		}
		began := seconds(step.Start.Sub(start))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", step.Name, began, seconds(step.Took), phases(step.Phases))
		compiles = append(compiles, step.Compiles...)
	}
	if len(compiles) > 0 {
		writeLanguages(table, compiles)
		writeSlowest(table, compiles)
	}
	_ = table.Flush() // a strings.Builder never fails
	var report strings.Builder
	for line := range strings.Lines(text.String()) {
		report.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return report.String()
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func phases(list []Phase) string {
	var parts []string
	for _, phase := range list {
		parts = append(parts, phase.Name+" "+seconds(phase.Took))
	}
	return strings.Join(parts, ", ")
}

func writeLanguages(table io.Writer, compiles []Compile) {
	byLanguage := map[string][]Compile{}
	for _, compile := range compiles {
		name := strings.ReplaceAll(compile.Language, "XX", "++")
		byLanguage[name] = append(byLanguage[name], compile)
	}
	fmt.Fprintln(table, "\nlanguage\tfiles\tCPU time\tpeak memory")
	for _, name := range slices.Sorted(maps.Keys(byLanguage)) {
		var total Compile
		for _, compile := range byLanguage[name] {
			total.CPU += compile.CPU
			total.Memory = max(total.Memory, compile.Memory)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", name, len(byLanguage[name]), seconds(total.CPU), memory(total))
	}
}

func writeSlowest(table io.Writer, compiles []Compile) {
	const most = 10
	slices.SortStableFunc(compiles, func(a, b Compile) int { return cmp.Compare(b.Took, a.Took) })
	fmt.Fprintln(table, "\nslowest files\ttime\tCPU time\tpeak memory")
	for _, compile := range compiles[:min(len(compiles), most)] {
		// Names such as quants.c occur in several directories.
		name := filepath.Join(filepath.Base(filepath.Dir(compile.Source)), filepath.Base(compile.Source))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, seconds(compile.Took), seconds(compile.CPU), memory(compile))
	}
}

func memory(compile Compile) string { return humanize.Bytes(uint64(compile.Memory)) }
