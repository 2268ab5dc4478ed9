// Command kiln builds ML inference engines in pinned toolchains, on this machine.
// The Dagger module runs this same program in containers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err == nil {
		return
	}
	if interrupted {
		fmt.Fprintln(os.Stderr, "kiln: interrupted")
		os.Exit(130)
	}
	fmt.Fprintln(os.Stderr, "kiln:", source.MaskLogins(err.Error()))
	// By its words, since it may come from a compiler, git or micromamba.
	if strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()) {
		fmt.Fprintln(os.Stderr, "the disk is full: free some space, as `cache prune` does, and run the command again")
	}
	if errors.As(err, new(request.Problems)) || errors.As(err, new(misuse)) {
		os.Exit(2)
	}
	os.Exit(1)
}

// misuse is request.Problems for a command that builds nothing.
type misuse []string

func (m misuse) Error() string { return strings.Join(m, "\n  ") }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kiln",
		Short: "Build ML inference engines in pinned toolchains",
		Long: `kiln builds ML inference engines in pinned toolchains, and hands back a directory of
libraries and headers that links wherever it is moved, or wheels.

Toolchains, sources and compiled objects are cached in $KILN_CACHE_DIR
(default: kiln in the user's cache directory, such as ~/.cache/kiln). Logins come from
$KILN_GIT_CREDENTIALS, a line each as in ~/.git-credentials, and for --ccache-remote
from $KILN_CCACHE_CREDENTIALS, as user:password or a token.`,
		Example: `  kiln build-llama --cuda -o out
  kiln build-llama --source ../llama.cpp --cpu avx512 --shared -o out
  kiln build-stack --programs llama-server,whisper-cli,sd-cli -o out
  kiln toolchain --cuda -- nvcc --version`,
		Version: version.Number, SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(flagError)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	var engines []*cobra.Command
	for _, engine := range recipe.Engines {
		engines = append(engines, engineCommand(engine))
	}
	group("Libraries and programs:", append(engines, engineCommand(recipe.GGML), stackCommand(), rocshmemCommand())...)
	group("Wheels and zips:", sglangCommand(), pytorchCommand(), libtorchCommand())
	group("Around a build:", verifyCommand(), reproduceCommand(), toolchainCommand(), cacheCommand(), versionCommand())
	root.AddCommand(stageCommand(), installCommand(), envCommand(), launchCommand(), guardCommand())
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print kiln's version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Println(version.Number) },
	}
}
