package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/output/cpulevel"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/container"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// stepCommand is what Dagger runs in each container. Its argument only labels the container in Dagger's progress.
func stepCommand() *cobra.Command {
	return &cobra.Command{
		Use: plan.StepCommand + " NAME", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := containerEnv()
			if err != nil {
				return err
			}
			encoded, err := os.ReadFile(env.Path(plan.StepFile))
			if err != nil {
				return err
			}
			s, err := step.Decode(encoded)
			if err != nil {
				return err
			}
			if err := trustImageCertificates(); err != nil {
				return err
			}
			return plan.RunPacked(cmd.Context(), s, env)
		},
	}
}

// containerEnv is machineEnv with the settings that Dagger passes in variables.
func containerEnv() (plan.Env, error) {
	env, err := machineEnv()
	if err != nil {
		return env, err
	}
	var settings container.StepRun
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(container.RunVariable), "{}")), &settings); err != nil {
		return env, err
	}
	env.Jobs, env.ShellFile = settings.Jobs, os.Getenv(container.ShellVariable)
	env.Credentials = append(strings.Fields(os.Getenv(container.URLCredentialsVariable)), env.Credentials...)
	env.Ccache, err = ccacheEnv(settings.Ccache)
	return env, err
}

// trustImageCertificates gives git the image's certificates, to which Dagger adds the engine's own.
// conda-forge's git would use only the bundle that came with it.
func trustImageCertificates() error {
	const variable = "GIT_SSL_CAINFO"
	bundle := cmp.Or(os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt")
	if os.Getenv(variable) != "" || !files.Exists(os.DirFS(filepath.Dir(bundle)), filepath.Base(bundle)) {
		return nil
	}
	return os.Setenv(variable, bundle)
}

// installCommand installs a lock. For a layer of a toolchain, Dagger also names the volume that keeps the downloads.
func installCommand() *cobra.Command {
	return &cobra.Command{
		Use: plan.InstallCommand + " LOCK [VOLUME]", Hidden: true, Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := cache.Locate()
			if err != nil {
				return err
			}
			sets, err := toolchain.Find(dir, args[0])
			if err != nil {
				return err
			}
			log := proc.NewLog(os.Stderr, "toolchain")
			if len(args) == 1 {
				return toolchain.Install(cmd.Context(), sets, dir, log)
			}
			return toolchain.InstallLayer(cmd.Context(), sets, dir, args[1], log)
		},
	}
}

// envCommand prints a toolchain's variables for Dagger's toolchain function, which cannot look into the container.
func envCommand() *cobra.Command {
	return &cobra.Command{
		Use: plan.EnvCommand + " JSON", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var request container.ShellRequest
			if err := json.Unmarshal([]byte(args[0]), &request); err != nil {
				return err
			}
			tools, err := installToolchain(cmd.Context(), request.Tools)
			if err != nil {
				return err
			}
			dir, err := cache.Locate()
			if err != nil {
				return err
			}
			shell := toolchain.Shell{Tools: tools, Target: request.Target.Platform(), Tree: request.Tree}
			variables, err := shell.Variables(dir)
			if err != nil {
				return err
			}
			fmt.Println(strings.Join(append(variables, tools.BareImageEnv()...), "\n"))
			return nil
		},
	}
}

// sdkCommand serves Dagger's toolchain function too.
func sdkCommand() *cobra.Command {
	return &cobra.Command{
		Use: plan.SDKCommand + " SDK MIRROR", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return toolchain.MirrorSDK(args[1], args[0]) },
	}
}

// lockCommand serves Dagger's build of a project.
func lockCommand() *cobra.Command {
	return &cobra.Command{
		Use: plan.LockCommand + " FILE", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var options spec.Run
			options.Project.File = args[0]
			p, err := run.ReadProject(cmd.Context(), local{}, options)
			if err != nil {
				return err
			}
			updated, err := local{}.CompleteLock(cmd.Context(), p)
			if err != nil {
				return err
			}
			return json.NewEncoder(os.Stdout).Encode(updated)
		},
	}
}

// launchCommand is what Ninja runs for each source file.
func launchCommand() *cobra.Command {
	return compilerCommand(launcher.Command+" LANGUAGE", launcher.Run)
}

// prefixCommand is what ccache runs in front of a GPU compiler.
func prefixCommand() *cobra.Command {
	return compilerCommand(launcher.PrefixCommand+" STAGE", launcher.RunPrefix)
}

// compilerCommand takes one word and a compiler's command, and exits with the status that run returns.
func compilerCommand(use string, run func(context.Context, string, []string) (int, error)) *cobra.Command {
	return &cobra.Command{
		Use: use + " COMPILER...", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := run(cmd.Context(), args[0], args[1:])
			if err == nil {
				os.Exit(status)
			}
			return err
		},
	}
}

// isolateCommand is what Ninja runs on the objects of a CPU backend with several levels.
func isolateCommand() *cobra.Command {
	return &cobra.Command{
		Use:    cpulevel.IsolateCommand + " PLATFORM SOURCE LEVEL...",
		Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(3),
		RunE: func(_ *cobra.Command, args []string) error { return cpulevel.Isolate(args[0], args[1], args[2:]) },
	}
}

// guardCommand is what stops a build's compilers when kiln is killed.
func guardCommand() *cobra.Command {
	return &cobra.Command{
		Use: proc.GuardCommand + " MARK", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return proc.Watch(os.Stdin, args[0]) },
	}
}
