package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

func addProjectFileFlag(flags *pflag.FlagSet, b *spec.Build) {
	spec.Command{Options: []spec.Option{spec.ProjectFileOption}}.AddFlags(flags, b)
}

func readProject(flags spec.Build) (*project.Project, error) {
	path := project.Path(flags)
	in, err := os.Open(path)
	if err != nil {
		return nil, misuse{fmt.Sprintf("%v: name the project file with --file, or write one with `kiln init`", err)}
	}
	defer in.Close()
	return project.Read(path, in)
}

func targetsCommand() *cobra.Command {
	var flags spec.Build
	cmd := &cobra.Command{
		Use: "targets", Short: "List the targets of a project file, each with its command and flags",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := readProject(flags)
			if err == nil {
				fmt.Print(p.List())
			}
			return err
		},
	}
	addProjectFileFlag(cmd.Flags(), &flags)
	return cmd
}

// projectBuild is the command that builds a project's targets, with its flags.
type projectBuild struct {
	flags  spec.Build
	ccache ccache.Settings
	dryRun bool
}

func projectBuildCommand() *cobra.Command {
	var b projectBuild
	cmd := &cobra.Command{
		Use: "build [TARGET...] -o DIR", Short: project.Command.Summary, Example: project.Command.Example, RunE: b.run,
	}
	cmd.Flags().SortFlags = false
	project.Command.AddFlags(cmd.Flags(), &b.flags)
	cmd.Flags().BoolVar(&b.dryRun, "dry-run", false, dryRunHelp)
	addCcacheFlags(cmd.Flags(), &b.ccache)
	return cmd
}

func (b *projectBuild) run(cmd *cobra.Command, names []string) error {
	ctx := cmd.Context()
	p, err := readProject(b.flags)
	if err != nil {
		return err
	}
	targets, err := p.Select(names)
	if err != nil {
		return err
	}
	if b.flags.Output == "" && !b.dryRun {
		return misuse{"-o: " + noOutput}
	}
	plan.PrintNotices(p.Notices...)
	runners, results := b.check(ctx, targets)
	if len(runners) == 0 {
		return misuse{results.Err().Error()}
	}
	lock, err := b.lock(ctx, p)
	if err != nil {
		return err
	}
	for i, target := range targets {
		if runners[target.Name] == nil {
			fmt.Fprintf(os.Stderr, "%s is left out: %v\n", target.Name, results[i].Err)
		}
	}
	for i, target := range targets {
		if run := runners[target.Name]; run != nil {
			results[i] = buildTarget(ctx, target, run, lock)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if !b.dryRun {
		fmt.Fprint(os.Stderr, "\n", results.Table())
	}
	return results.Err()
}

// check checks every target before any is built. It returns a runner for each target that has no problems.
func (b *projectBuild) check(ctx context.Context, targets []project.Target) (map[string]*runner, project.Results) {
	runners := map[string]*runner{}
	var results project.Results
	for _, target := range targets {
		r, problems := target.Resolve(b.flags, thisMachine)
		run := &runner{command: target.Command, build: r, output: outputOf(b.flags), dryRun: b.dryRun}
		if run.output.Path != "" {
			run.output.Path = filepath.Join(run.output.Path, target.Name)
		}
		run.check(ctx, b.ccache, &problems)
		results = append(results, project.Result{Target: target.Name, Err: problems.Err()})
		if len(problems) == 0 {
			runners[target.Name] = run
		}
	}
	return runners, results
}

// lock returns the project's lock, which it first writes if need be. A dry run takes the lock as it is.
func (b *projectBuild) lock(ctx context.Context, p *project.Project) (*project.Lock, error) {
	lock, err := readLock(p)
	if err != nil {
		return nil, err
	}
	outdated := p.CheckLock(lock)
	switch {
	case outdated == nil:
		plan.PrintNotices(lock.VersionNote(project.LockPath(p.Path)))
		return lock, nil
	case b.flags.RequiresLock:
		return nil, outdated
	case b.dryRun:
		return lock, nil
	}
	return updateLock(ctx, p, lock, func(project.Ref) bool { return false })
}

func buildTarget(ctx context.Context, target project.Target, run *runner, lock *project.Lock) project.Result {
	fmt.Fprintf(os.Stderr, "\ntarget   %s\n", target.Name)
	start := time.Now()
	err := target.Pin(&run.build, lock)
	if err == nil {
		err = run.run(ctx)
	}
	return project.Result{Target: target.Name, UpToDate: run.wasUpToDate, Took: time.Since(start), Err: err}
}
