package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/version"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "init", Short: "Write a first project file, and a GitHub workflow that builds it", Args: cobra.NoArgs,
		Example: `  kiln init --build whisper`,
	}
	build := cmd.Flags().String("build", "", "What to build: a command's name after build-. Default: llama")
	repository := cmd.Flags().String("kiln-repo", "",
		"kiln's repository on GitHub, as OWNER/kiln, for the workflow. Default: the one that released this program")
	cmd.RunE = func(*cobra.Command, []string) error {
		written, err := project.Init(*build, *repository)
		if err != nil {
			return err
		}
		if err := writeNewFiles(written); err != nil {
			return err
		}
		if *repository == "" && version.Repository == version.UnknownRepository {
			plan.PrintNotices("replace " + version.UnknownRepository + " in those files with kiln's repository")
		}
		fmt.Fprintln(os.Stderr, "next     choose the ref and the targets, run `kiln build -o out`, and commit the lock")
		return nil
	}
	return cmd
}

// writeNewFiles writes nothing if any of the files exists.
func writeNewFiles(contents map[string][]byte) error {
	paths := slices.Sorted(maps.Keys(contents))
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return misuse{path + " exists already: move it away, or run `kiln init` in another directory"}
		}
	}
	for _, path := range paths {
		if err := files.Write(path, contents[path]); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "wrote   ", path)
	}
	return nil
}
