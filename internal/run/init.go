package run

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

// Init gives the files of a new project to write, by their paths. It writes nothing if the user has any of the files.
func Init(ctx context.Context, front FrontEnd, run spec.Run, write func(contents map[string][]byte) error) error {
	contents, err := project.Init(run.Init.Build, run.Init.Repository)
	if err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(contents))
	for _, path := range paths {
		if front.Host(ctx).Contains(".", path) {
			return UsageError{path + " exists already: move it away, or run `kiln init` in another directory"}
		}
	}
	if err := write(contents); err != nil {
		return err
	}
	for _, path := range paths {
		fmt.Fprintln(os.Stderr, "wrote   ", path)
	}
	if run.Init.Repository == "" && version.Repository == version.UnknownRepository {
		plan.PrintNotices("replace " + version.UnknownRepository + " in those files with kiln's repository")
	}
	fmt.Fprintln(os.Stderr, "next     choose the ref and the targets, run `kiln build -o out`, and commit the lock")
	return nil
}
