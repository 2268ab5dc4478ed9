package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/target/toolchain"
)

func cacheCommand() *cobra.Command {
	cmd := withCache(&cobra.Command{
		Use: "cache", Short: "Show and prune the cache, and move compiled objects between machines",
		Example: `  kiln cache
  kiln cache prune --max-days 30
  kiln cache export -o saved
  kiln cache load --from saved`,
	}, showCache)
	cmd.AddCommand(withCache(&cobra.Command{Use: "show", Short: "Show what the cache holds"}, showCache),
		pruneCommand(), exportCommand(), loadCommand(), keyCommand())
	return cmd
}

func withCache(cmd *cobra.Command, run func(*cobra.Command, cache.Dir) error) *cobra.Command {
	cmd.Args, cmd.Flags().SortFlags = cobra.NoArgs, false
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := cache.Locate()
		if err != nil {
			return err
		}
		return run(cmd, dir)
	}
	return cmd
}

func showCache(_ *cobra.Command, dir cache.Dir) error {
	areas, total := dir.Usage()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, area := range areas {
		fmt.Fprintf(table, "%s\t%s\t%s\n", filepath.Base(area.Path), size(area.Size), area.Holds)
	}
	fmt.Fprintf(table, "total\t%s\tin %s\n", size(total), dir)
	return table.Flush()
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(0, bytes))) }

// addLimitFlags returns the function that reads the flags and reports their problems.
func addLimitFlags(flags *pflag.FlagSet) func(*spec.Problems) ccache.Limits {
	maxSize := flags.String("max-size", "",
		"Keep only the most recently used compiled objects, up to this size, such as 2GB.")
	maxDays := flags.Int("max-days", 0, "Keep only the compiled objects that a build has used within this many days.")
	return func(problems *spec.Problems) (limits ccache.Limits) {
		if *maxSize != "" {
			var err error
			limits.Size, err = ccache.ParseSize(*maxSize)
			problems.Add("--max-size", err)
		}
		if *maxDays < 0 || *maxDays > 36500 {
			problems.Addf("--max-days", "give a count of days from 1 to 36500")
		}
		limits.Age = time.Duration(*maxDays) * 24 * time.Hour
		return limits
	}
}

func pruneCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "prune", Short: "Remove downloads, outdated toolchains and what killed builds left"}
	readLimits := addLimitFlags(cmd.Flags())
	all := cmd.Flags().Bool("all", false, "Empty the cache.")
	return withCache(cmd, func(_ *cobra.Command, dir cache.Dir) error {
		var problems spec.Problems
		limits := readLimits(&problems)
		if *all && limits != (ccache.Limits{}) {
			problems.Addf("--all", "it keeps nothing: drop it, or drop --max-size and --max-days")
		}
		if len(problems) > 0 {
			return misuse(problems)
		}
		_, before := dir.Usage()
		if err := dir.Prune(toolchain.Current(dir), *all); err != nil {
			return err
		}
		if err := ccache.Store(dir.Ccache()).Trim(limits); err != nil {
			return err
		}
		_, after := dir.Usage()
		fmt.Printf("freed %s; %s is left\n", size(before-after), size(after))
		return nil
	})
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export -o DIR", Short: "Write the compiled objects to a directory, for CI's cache or another machine",
	}
	output := cmd.Flags().StringP("output", "o", "",
		"The directory to write to. An earlier export in it is replaced, and other files stay.")
	readLimits := addLimitFlags(cmd.Flags())
	return withCache(cmd, func(cmd *cobra.Command, dir cache.Dir) error {
		var problems spec.Problems
		limits := readLimits(&problems)
		info, err := os.Stat(*output)
		if *output == "" || err == nil && !info.IsDir() {
			problems.Addf("-o", "name a directory to write to, as in -o saved")
		}
		if len(problems) > 0 {
			return misuse(problems)
		}
		entries, err := ccache.Store(dir.Ccache()).Export(cmd.Context(), *output, limits)
		if err == nil {
			fmt.Println("exported", ccache.Describe(entries))
		}
		return err
	})
}

func keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "key --build COMMAND", Short: "Print the key under which CI should keep a build's export",
		Args:    cobra.NoArgs,
		Example: `  kiln cache key --build "build-llama --cuda --gpu-archs 86"`,
	}
	line := cmd.Flags().String("build", "",
		"The build's command and flags, as one string with a shell's quoting. Its sources are not read.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		words, err := shellquote.Split(*line)
		if err != nil || len(words) == 0 || !strings.HasPrefix(words[0], "build-") {
			return misuse{`--build: give a build command with its quotes closed, as in --build "build-llama --cuda"`}
		}
		root := rootCommand()
		root.SetArgs(append([]string{words[0], "--" + keyFlag}, words[1:]...))
		return root.ExecuteContext(cmd.Context())
	}
	return cmd
}
