package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

func toolchainCommand() *cobra.Command {
	var call spec.Call
	cmd := newCommand(registry.Toolchain.Command, &call, nil)
	cmd.Use, cmd.Args = cmd.Use+" [-- COMMAND...]", cobra.ArbitraryArgs
	cmd.Long = "Install a locked toolchain, and run a command in it or print its environment"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		variables, err := toolchainVariables(cmd.Context(), call.Build)
		if err != nil {
			return err
		}
		return enter(variables, args)
	}
	return cmd
}

func toolchainVariables(ctx context.Context, flags spec.Build) ([]string, error) {
	r, problems := registry.Resolve(registry.Toolchain, flags, thisMachine, nil)
	env, err := machineEnv()
	problems.Add("cache", err)
	checkPrograms(ctx, r, env, &problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	dismiss, err := proc.Guard(env.Self)
	if err != nil {
		return nil, err
	}
	defer dismiss()
	tools, err := installToolchain(ctx, r.Tools)
	if err != nil {
		return nil, err
	}
	variables := shellVariables(tools)
	if r.MacOSSDK == "" {
		return variables, nil
	}
	sdk, err := toolchain.LinkableSDK(string(r.MacOSSDK), env.Cache)
	return append(variables, "SDKROOT="+sdk), err
}

func installToolchain(ctx context.Context, wanted toolchain.Spec) (toolchain.Tools, error) {
	dir, err := cache.Locate()
	if err != nil {
		return toolchain.Tools{}, err
	}
	tools, err := wanted.Locate(ctx, dir)
	if err != nil {
		return tools, err
	}
	return tools, toolchain.Install(ctx, tools.Missing(), dir, proc.NewLog(os.Stderr, "toolchain"))
}

// shellVariables returns the variables with which to work in the toolchain.
func shellVariables(tools toolchain.Tools) []string {
	return append(tools.CompilerEnv(), "PATH="+tools.Path()+":"+os.Getenv("PATH"))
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
		return fmt.Errorf("%w\nrun `kiln toolchain` alone to see the toolchain's PATH", err)
	}
	return syscall.Exec(program, command, os.Environ())
}
