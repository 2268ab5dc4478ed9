package spec

import "dagger/kiln/internal/compile/ccache"

// Run holds the options of one run of a command. None of them changes a build's output, and no step sees them.
type Run struct {
	Output                   string
	Force, KeepWork, Timings bool
	DryRun                   bool
	Jobs                     int
	Ccache                   ccache.Settings
	// Trees are the outputs that the command reads.
	Trees Paths
	// Tree and OtherTree are for a command that reads exactly one or two outputs.
	Tree, OtherTree Directory

	// Each of the remaining fields is for one command, or for a few.

	Reproduce struct {
		Manifest File
		Yes      bool
	}
	Project struct {
		// Dir is set only under Dagger.
		Dir              Directory
		File             string
		Targets, Engines []string
		// Target is the one whose toolchain to enter. Built has a directory for each target that is built already.
		Target          string
		Built           Directory
		Locked, Missing bool
	}
	Init   struct{ Build, Repository string }
	Matrix struct {
		Targets, Shards     string
		Estimates           Directory
		Packages, Name, Tag string
	}
	Package struct {
		Format, Name, Version, Label string
		Summary, License, URL        string
		RuntimeOnly, PrivateIndex    bool
	}
	Verify struct {
		JSON, Run bool
		Toolchain string
	}
	Cache struct {
		MaxSize string
		MaxDays int
		All     bool
		From    Directory
		Build   string
	}
}

// Check returns the problems of the options that every build has.
func (run Run) Check() Problems {
	var problems Problems
	if run.Jobs < 0 {
		problems.Addf("--jobs", "%d is negative: give a count, or 0 to follow cores and memory", run.Jobs)
	}
	return problems
}

// Call is everything that a command is given.
type Call struct {
	Build Build
	Run   Run
}
