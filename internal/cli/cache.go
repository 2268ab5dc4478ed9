package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/target/toolchain"
)

func cacheCommand() *cobra.Command {
	cmd := tool(run.CacheCommand, "", onCache(showCache))
	load := tool(run.LoadCommand, "--from DIR", onCache(loadCache))
	load.Aliases = []string{"import"}
	cmd.AddCommand(tool(run.ShowCommand, "", onCache(showCache)), tool(run.PruneCommand, "", onCache(pruneCache)),
		tool(run.ExportCommand, "-o DIR", onCache(exportCache)), load,
		tool(run.KeyCommand, "--build COMMAND", printKey))
	return cmd
}

func onCache(do func(context.Context, spec.Run, cache.Dir) error) func(context.Context, spec.Run) error {
	return func(ctx context.Context, options spec.Run) error {
		dir, err := cache.Locate()
		if err != nil {
			return err
		}
		return do(ctx, options, dir)
	}
}

func showCache(_ context.Context, _ spec.Run, dir cache.Dir) error {
	areas, total := dir.Usage()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, area := range areas {
		fmt.Fprintf(table, "%s\t%s\t%s\n", filepath.Base(area.Path), size(area.Size), area.Holds)
	}
	fmt.Fprintf(table, "total\t%s\tin %s\n", size(total), dir)
	return table.Flush()
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(0, bytes))) }

func readLimits(options spec.Run) (limits ccache.Limits, problems spec.Problems) {
	if options.Cache.MaxSize != "" {
		var err error
		limits.Size, err = ccache.ParseSize(options.Cache.MaxSize)
		problems.Add("--max-size", err)
	}
	if options.Cache.MaxDays < 0 || options.Cache.MaxDays > 36500 {
		problems.Addf("--max-days", "give a count of days from 1 to 36500")
	}
	limits.Age = time.Duration(options.Cache.MaxDays) * 24 * time.Hour
	return limits, problems
}

func pruneCache(_ context.Context, options spec.Run, dir cache.Dir) error {
	limits, problems := readLimits(options)
	if options.Cache.All && limits != (ccache.Limits{}) {
		problems.Addf("--all", "it keeps nothing: drop it, or drop --max-size and --max-days")
	}
	if len(problems) > 0 {
		return run.UsageError(problems)
	}
	before, err := dir.Prune(toolchain.Current(dir), options.Cache.All)
	if err != nil {
		return err
	}
	if err := ccache.Store(dir.Ccache()).Trim(limits); err != nil {
		return err
	}
	_, after := dir.Usage()
	fmt.Printf("freed %s; %s is left\n", size(before-after), size(after))
	return nil
}

func exportCache(ctx context.Context, options spec.Run, dir cache.Dir) error {
	limits, problems := readLimits(options)
	info, err := os.Stat(options.Output)
	if options.Output == "" || err == nil && !info.IsDir() {
		problems.Addf("-o", "name a directory to write to, as in -o saved")
	}
	if len(problems) > 0 {
		return run.UsageError(problems)
	}
	entries, err := ccache.Store(dir.Ccache()).Export(ctx, options.Output, limits)
	if err == nil {
		fmt.Println("exported", ccache.Describe(entries))
	}
	return err
}

func printKey(ctx context.Context, options spec.Run) error {
	words, err := shellquote.Split(options.Cache.Build)
	if err != nil || len(words) == 0 || !strings.HasPrefix(words[0], "build-") {
		return run.UsageError{
			`--build: give a build command with its quotes closed, as in --build "build-llama --cuda"`,
		}
	}
	root := rootCommand()
	root.SetArgs(append([]string{words[0], "--" + keyFlag}, words[1:]...))
	return root.ExecuteContext(ctx)
}
