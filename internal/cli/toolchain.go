package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/run"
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
		variables, err := toolchainVariables(cmd.Context(), call)
		if err != nil {
			return err
		}
		return enter(variables, args)
	}
	return cmd
}

func toolchainVariables(ctx context.Context, call spec.Call) ([]string, error) {
	flags, err := run.ToolchainFlags(ctx, local{}, call)
	if err != nil {
		return nil, err
	}
	r, problems := registry.Resolve(registry.Toolchain, flags, thisMachine, nil)
	env, err := machineEnv()
	problems.Add("cache", err)
	checkPrograms(ctx, r, env, &problems)
	tree, err := treeOfTarget(call.Run, r.Target)
	problems.Add("--target", err)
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
	variables, err := toolchain.Shell{Tools: tools, Target: r.Platform(), Tree: tree}.Variables(env.Cache)
	if err != nil || r.MacOSSDK == "" {
		return variables, err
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

// treeOfTarget returns the absolute path of the tree that --target names, or "" without that flag.
func treeOfTarget(options spec.Run, wanted spec.Target) (string, error) {
	name, built := options.Project.Target, cmp.Or(string(options.Project.Built), spec.DefaultBuilt)
	if name == "" {
		return "", nil
	}
	dir := filepath.Join(built, name)
	tree, err := readTree(dir)
	if err != nil || tree.Promises.Platform() != wanted.Platform() {
		return "", fmt.Errorf("%s is not a tree for %s: run `kiln build %s -o %s`, or name the directory with --built",
			dir, wanted.PlatformName, name, built)
	}
	return filepath.Abs(dir)
}

// enter replaces this process with the command, or prints the variables for a shell if there is none.
func enter(variables, command []string) error {
	for _, variable := range variables {
		name, value, isSet := strings.Cut(variable, "=")
		var err error
		switch {
		case len(command) == 0 && isSet:
			fmt.Printf("export %s=%s\n", name, shellquote.Join(value))
		case len(command) == 0:
			fmt.Println("unset", name)
		case isSet:
			err = os.Setenv(name, value)
		default:
			err = os.Unsetenv(name)
		}
		if err != nil {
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
