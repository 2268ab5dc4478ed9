package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/toolchain"
)

func toolchainCommand() *cobra.Command {
	options := request.Options{Command: "toolchain"}
	var sdk *sourceFlags
	cmd := &cobra.Command{
		Use:   "toolchain [-- COMMAND...]",
		Short: "Install a locked toolchain, and run a command in it or print its environment",
		Example: `  kiln toolchain --cuda -- cmake -S . -B build -DCMAKE_PREFIX_PATH=out
  eval "$(kiln toolchain --cuda)"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, problems := validate(options, sdk)
			env, err := stageEnv()
			problems.Add("cache", err)
			if err == nil {
				problems.Add("toolchain", checkToolchain(cmd.Context(), r, env))
			}
			if err := problems.Err(); err != nil {
				return err
			}
			dismiss, err := proc.Guard(env.Self)
			if err != nil {
				return err
			}
			variables, err := installToolchain(cmd.Context(), r.Toolchain)
			if dismiss(); err != nil {
				return err
			}
			if sdk.dir != "" {
				dir, err := filepath.Abs(sdk.dir)
				if err != nil {
					return err
				}
				variables = append(variables, "SDKROOT="+dir)
			}
			return enter(variables, args)
		},
	}
	cmd.Flags().SortFlags = false
	sdk = addToolchainFlags(cmd.Flags(), &options)
	return cmd
}

// installToolchain returns the variables with which to work in the toolchain.
func installToolchain(ctx context.Context, spec toolchain.Spec) ([]string, error) {
	dir, err := cache.Locate()
	if err != nil {
		return nil, err
	}
	tools, err := spec.Locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	err = toolchain.Install(ctx, tools.Missing(), dir, proc.NewLog(os.Stderr, "toolchain"))
	return append(tools.CompilerEnv(), "PATH="+tools.Path()+":"+os.Getenv("PATH")), err
}

// enter replaces this process with the command, or prints the variables for a shell if there is none.
func enter(variables, command []string) error {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if len(command) == 0 {
			fmt.Printf("export %s=%s\n", name, shellquote.Join(value))
		} else if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	if len(command) == 0 {
		return nil
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return errors.Join(err, errors.New("run `kiln toolchain` alone to see the toolchain's PATH"))
	}
	return syscall.Exec(program, command, os.Environ())
}
