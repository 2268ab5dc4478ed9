// Package cli is the command line, and the runner that builds on this machine. It is a package so that the Dagger
// module's own binary can be the same program.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

// Main runs the command line, and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err == nil {
		os.Exit(0)
	}
	if interrupted {
		fmt.Fprintln(os.Stderr, "kiln: interrupted")
		os.Exit(130)
	}
	fmt.Fprintln(os.Stderr, "kiln:", source.MaskLogins(err.Error()))
	// The error is matched by its text, because it may come from a compiler, git or micromamba.
	if strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()) {
		fmt.Fprintln(os.Stderr, "the disk is full: free some space, as `cache prune` does, and run the command again")
	}
	isUsage := errors.As(err, new(spec.Problems)) || errors.As(err, new(run.UsageError))
	if isUsage || errors.As(err, new(project.Errors)) {
		os.Exit(2)
	}
	os.Exit(1)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kiln",
		Short: "Build ML inference engines in pinned toolchains",
		Long: `kiln builds ML inference engines in pinned toolchains, and returns a directory of
libraries and headers that links wherever it is moved, or wheels.

Toolchains, sources and compiled objects are cached in $KILN_CACHE_DIR
(default: kiln in the user's cache directory, such as ~/.cache/kiln). Credentials for
repositories and indexes come from $KILN_GIT_CREDENTIALS, one on each line as in
~/.git-credentials. Credentials for --ccache-remote come from $KILN_CCACHE_CREDENTIALS,
as user:password or a token.`,
		Example: `  kiln build-llama --cuda -o out
  kiln build-llama --source ../llama.cpp --cpu avx512 --shared -o out
  kiln build-stack --programs llama-server,whisper-cli,sd-cli -o out
  kiln toolchain --cuda -- nvcc --version`,
		Version: version.Number, SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(flagError)
	groupFlags(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	var trees, wheels []*cobra.Command
	for _, command := range registry.Builds {
		if command.Wheels {
			wheels = append(wheels, buildCommand(command))
		} else {
			trees = append(trees, buildCommand(command))
		}
	}
	group("Libraries and programs:", trees...)
	group("Wheels and zips:", wheels...)
	group("Projects:",
		tool(run.InitCommand, "", initProject), projectBuildCommand(), tool(run.UpdateCommand, "", update),
		tool(run.TargetsCommand, "", listTargets), tool(run.MatrixCommand, "", printMatrix))
	group("Releases:", tool(run.PackageCommand, "-o DIR", packTrees), tool(run.DiffCommand, "", printDiff))
	group("Around a build:",
		verifyCommand(), reproduceCommand(), toolchainCommand(), cacheCommand(),
		tool(run.VersionCommand, "", printVersion))
	root.AddCommand(stepCommand(), installCommand(), envCommand(), sdkCommand(), lockCommand())
	root.AddCommand(launchCommand(), prefixCommand(), isolateCommand(), guardCommand())
	return root
}

func printVersion(context.Context, spec.Run) error { return printText(version.Number+"\n", nil) }
