package step

import (
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
)

// Compare returns the step that compares the user's files for r with the manifest of an earlier output.
func Compare(command engine.Command, r spec.Resolved, output string, built manifest.Manifest) plan.Step {
	p := planner{command: command, Resolved: r}
	compare := &checkout.Compare{Output: output, Dirs: map[string]string{}}
	for i, source := range p.Checkouts {
		recorded, _ := built.Source(source.Title)
		compared := checkout.ComparedSource{Copy: p.copyFor(i, source), Recorded: recorded}
		compare.Sources = append(compare.Sources, compared)
	}
	for _, name := range p.givenDirs() {
		compare.Dirs[name] = built.Inputs[name]
	}
	if p.Wheel != "" {
		compare.Wheel = new("")
		if len(built.Sources) == 1 {
			compare.Wheel = &built.Sources[0].SHA256
		}
	}
	return compare
}
