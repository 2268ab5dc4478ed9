package run

import (
	"cmp"
	"io"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// packageJob is a job of the reusable workflow that publishes.
type packageJob struct {
	Target string `json:"target"`
	// Flags are for PackageCommand, quoted for a shell.
	Flags string `json:"flags"`
}

// PackOptions returns the options of a call of PackageCommand.
func PackOptions(run spec.Run) pack.Options {
	p := run.Package
	return pack.Options{
		Format: p.Format, RuntimeOnly: p.RuntimeOnly, Name: p.Name, Version: p.Version, Label: p.Label,
		Summary: p.Summary, License: p.License, URL: p.URL, PrivateIndex: p.PrivateIndex,
	}
}

func packageJobs(run spec.Run, problems *spec.Problems) map[string][]packageJob {
	var jobs []packageJob
	if entries(run.Matrix.Packages) == nil {
		problems.Addf("packages", "give one or more")
	}
	for _, e := range entries(run.Matrix.Packages) {
		words, err := shellquote.Split(e.value)
		if err != nil || !project.TargetName.MatchString(e.name) {
			problems.Addf("packages", "write %.200q as NAME, or as NAME: FLAGS with its quotes closed", e.line)
			continue
		}
		var call spec.Call
		flags := pflag.NewFlagSet(PackageCommand.Name, pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		PackageCommand.AddFlags(flags, &call)
		problems.Add(e.name, flags.Parse(words))
		if flags.NArg() > 0 || call.Run.Output != "" || call.Run.Force {
			problems.Addf(e.name, "the workflow chooses the tree and the directory: give only the package's own flags")
		}
		options := PackOptions(call.Run)
		for _, problem := range options.Check() {
			problems.Addf(e.name, "%s", problem)
		}
		given := &call.Run.Package
		given.Name = cmp.Or(given.Name, run.Matrix.Name)
		given.Version = cmp.Or(given.Version, strings.TrimPrefix(run.Matrix.Tag, "v"))
		// A wheel's tag tells the platforms apart, and a label would make each a project of its own.
		if options.Format != pack.Wheel && !flags.Changed("label") {
			given.Label = e.name
		}
		jobs = append(jobs, packageJob{Target: e.name, Flags: shellquote.Join(PackageCommand.Words(call)...)})
	}
	return map[string][]packageJob{"packages": jobs}
}
