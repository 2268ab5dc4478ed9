package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
)

type reproduce struct {
	flags  spec.Build
	ccache ccache.Settings
}

func reproduceCommand() *cobra.Command {
	var r reproduce
	cmd := &cobra.Command{
		Use: replay.Command.Name + " MANIFEST", Short: replay.Command.Summary, Example: replay.Command.Example,
		Args: cobra.ExactArgs(1), RunE: r.run,
	}
	cmd.Flags().SortFlags = false
	replay.Command.AddFlags(cmd.Flags(), &r.flags)
	addCcacheFlags(cmd.Flags(), &r.ccache)
	return cmd
}

func (r *reproduce) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	original, err := readOriginal(args[0])
	if err != nil {
		return err
	}
	command, resolved, problems := replay.Resolve(original, r.flags, thisMachine)
	run := runner{command: command, build: resolved, output: outputOf(r.flags)}
	if run.output.Path != "" {
		problems.Add("-o", checkOutput(run.output))
	}
	if err := problems.Err(); err != nil {
		return errors.New(audit.Printable(err.Error()))
	}
	plan.PrintNotices(audit.Printable(original.VersionNote()))
	// The user must agree before kiln looks at the toolchain, which can already run a compiler that the manifest names.
	if err := r.confirm(ctx, replay.Disclose(resolved)); err != nil {
		return err
	}
	r.ccache.Recompile = r.flags.NoCache
	run.env = newEnv(resolved, r.ccache, &problems)
	checkPrograms(ctx, resolved, run.env, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return run.withSources(ctx, func(remaining plan.Graph) error {
		tree, err := run.finish(ctx, remaining)
		if err != nil {
			return err
		}
		return run.compare(original, tree)
	})
}

// readOriginal takes the path of a manifest, or of an output.
func readOriginal(path string) (manifest.Manifest, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, manifest.Path)
	}
	return manifest.ReadFile(path)
}

// compare reports whether the rebuild in tree is identical. It keeps the rebuild, unless the rebuild differs and would
// replace the original.
func (r *runner) compare(original manifest.Manifest, tree string) error {
	rebuilt, err := manifest.Read(tree)
	if err != nil {
		return err
	}
	switch {
	case r.output.Path == "":
	case holds(r.output.Path, original) && !slices.Equal(original.Files, rebuilt.Files):
		fmt.Fprintf(os.Stderr, "kept     the original in %s: name another -o to keep the rebuild\n", r.output.Path)
	default:
		if err := r.write(tree); err != nil {
			return err
		}
	}
	if err := original.Compare(rebuilt); err != nil {
		return errors.New(audit.Printable(err.Error()))
	}
	fmt.Println(manifest.Identical)
	return nil
}

func holds(dir string, original manifest.Manifest) bool {
	there, err := manifest.Read(dir)
	return err == nil && slices.Equal(there.Files, original.Files)
}

func (r *reproduce) confirm(ctx context.Context, disclosure replay.Disclosure) error {
	fmt.Fprint(os.Stderr, audit.Printable(disclosure.Text))
	if !disclosure.NeedsTrust || r.flags.Yes {
		return nil
	}
	fmt.Fprint(os.Stderr, "That can run any code on this machine. Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answer:
		if line == "y" || line == "yes" {
			return nil
		}
	}
	fmt.Fprintln(os.Stderr)
	return errors.New("nothing was fetched or run: if you trust the manifest, add --yes")
}
