package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/outdir"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

// build is one build command with its flags.
type build struct {
	options              request.Options
	sources              []*sourceFlags
	output               outdir.Dir
	ccache               ccache.Settings
	dryRun, fromEnv, key bool
}

func (b *build) run(cmd *cobra.Command, args []string) error {
	if b.key {
		return b.printKey(cmd.Flags())
	}
	r, env, err := b.validate(cmd.Context(), cmd.Flags(), args)
	if err != nil {
		return err
	}
	for _, notice := range r.Notices {
		fmt.Fprintln(os.Stderr, "note:", notice)
	}
	if !b.dryRun {
		return b.execute(cmd.Context(), r, env, nil)
	}
	lines, err := stage.DryRun(cmd.Context(), slices.Concat(r.Plan().Waves()...), env)
	if err == nil {
		fmt.Println(strings.Join(lines, "\n"))
	}
	return err
}

// execute builds the request. With compare set it does so even if the output is up to date, and leaves the tree to that.
func (b *build) execute(ctx context.Context, r *request.Request, env stage.Env, compare func(tree string) error) (err error) {
	start, plan := time.Now(), r.Plan()
	work, release, err := env.Cache.Claim()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	env.Work = work
	dismiss, err := proc.Guard(env.Self)
	if err != nil {
		return err
	}
	defer dismiss()
	if err := b.linkSources(work); err != nil {
		return err
	}
	if err := runWaves(ctx, plan.Sources, env); err != nil {
		return err
	}
	receipt, err := newReceipt(r, env)
	if err != nil {
		return err
	}
	if compare == nil && receipt.covers(b.output.Path) {
		fmt.Fprintf(os.Stderr, "%s is up to date\n", b.output.Path)
		return nil
	}
	if err := runWaves(ctx, plan.Builds, env); err != nil {
		return err
	}
	tree := filepath.Join(work, stage.Tree)
	if err := summarize(plan, work, start); err != nil {
		return err
	}
	if compare != nil {
		return compare(tree)
	}
	if err := b.write(tree); err != nil {
		return err
	}
	return receipt.write(tree)
}

func (b *build) write(tree string) error {
	if err := b.output.Replace(tree); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "wrote   ", b.output.Path)
	return nil
}

func summarize(plan request.Plan, work string, start time.Time) error {
	var notes []string
	for _, s := range slices.Concat(plan.Builds...) {
		if s.Note() == "" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(work, s.Note()))
		if err != nil {
			return err
		}
		notes = append(notes, string(text))
	}
	fmt.Fprint(os.Stderr, stage.Summary(notes, time.Since(start)))
	return nil
}

func runWaves(ctx context.Context, waves [][]stage.Stage, env stage.Env) error {
	for _, wave := range waves {
		group, ctx := errgroup.WithContext(ctx)
		for _, s := range wave {
			group.Go(func() error { return s.Run(ctx, env) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// validate adds to the request's own checks those of this machine, so that all problems are reported together.
func (b *build) validate(ctx context.Context, flags *pflag.FlagSet, args []string) (*request.Request, stage.Env, error) {
	var ofEnv request.Problems
	if b.fromEnv {
		ofEnv = b.applyEnv(flags)
	}
	r, problems := validate(b.options, b.sources...)
	problems = slices.Concat(ofEnv, problems)
	for _, arg := range args {
		problems.Addf(arg, "this command takes only flags: put commas between a list's items, and quotes around --cmake-args")
	}
	checkTurnedOff(flags, r, &problems)
	if b.output.Path != "" {
		problems.Add("-o", b.checkOutput())
	} else if !b.dryRun {
		problems.Addf("-o", "name the directory to write, as in -o out")
	}
	env := b.checkMachine(ctx, r, &problems)
	return r, env, problems.Err()
}

// checkOutput refuses all that can be known against -o before the build.
func (b *build) checkOutput() error {
	if err := b.output.Check(); err != nil {
		return err
	}
	out, err := files.Resolve(b.output.Path)
	if err != nil {
		return err
	}
	dir, err := cache.Locate()
	if err != nil {
		return nil //nolint:nilerr // checkMachine reports it
	}
	if dir.Overlaps(out) {
		return fmt.Errorf("%s holds kiln's cache, or lies in a part of it that kiln empties: "+
			"name another directory, or move the cache with %s", b.output.Path, cache.Variable)
	}
	return nil
}

// checkMachine notes what this machine lacks for the request, and describes it to the stages.
func (b *build) checkMachine(ctx context.Context, r *request.Request, problems *request.Problems) stage.Env {
	if !b.dryRun && slices.ContainsFunc(r.Sources, func(s request.Source) bool { return s.Repo != "" }) {
		_, err := proc.Find("git")
		problems.Add("sources", err)
	}
	env, err := stageEnv()
	problems.Add("cache", err)
	if err == nil && !b.dryRun {
		problems.Add("toolchain", checkToolchain(ctx, r, env))
	}
	if env.Ccache, err = ccacheEnv(b.ccache); err != nil {
		*problems = append(*problems, strings.Split(err.Error(), "\n")...)
	}
	env.Jobs, env.Credentials = r.Jobs, append(r.Credentials, env.Credentials...)
	return env
}

func checkToolchain(ctx context.Context, r *request.Request, env stage.Env) error {
	tools, err := r.Toolchain.Locate(ctx, env.Cache)
	if err == nil && len(tools.Missing()) > 0 {
		_, err = proc.Find("micromamba")
	}
	return err
}

// linkSources shows the user's directories to the stages where Dagger would mount them.
func (b *build) linkSources(work string) error {
	for _, source := range b.sources {
		if source.dir == "" {
			continue
		}
		dir, err := filepath.Abs(source.dir)
		if err != nil {
			return err
		}
		if err := files.Symlink(dir, filepath.Join(work, stage.Given(source.name), source.file)); err != nil {
			return err
		}
	}
	return nil
}
