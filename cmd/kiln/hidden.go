package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/toolchain"
)

// stageCommand is what Dagger runs in each container.
func stageCommand() *cobra.Command {
	return &cobra.Command{
		Use: stage.Command + " JSON", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var s stage.Stage
			if err := json.Unmarshal([]byte(args[0]), &s); err != nil {
				return err
			}
			env, err := stageEnv()
			if err != nil {
				return err
			}
			if env.Jobs, err = strconv.Atoi(cmp.Or(os.Getenv(stage.JobsVariable), "0")); err != nil {
				return err
			}
			var settings ccache.Settings
			if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(stage.CcacheVariable), "{}")), &settings); err != nil {
				return err
			}
			if env.Ccache, err = ccacheEnv(settings); err != nil {
				return err
			}
			if err := trustImageCertificates(); err != nil {
				return err
			}
			return s.RunPacked(cmd.Context(), env)
		},
	}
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

// installCommand is what Dagger runs for each layer of a toolchain.
func installCommand() *cobra.Command {
	return &cobra.Command{
		Use: stage.InstallCommand + " LOCK", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := cache.Locate()
			if err != nil {
				return err
			}
			sets, err := toolchain.Find(dir, args...)
			if err != nil {
				return err
			}
			return toolchain.Install(cmd.Context(), sets, dir, proc.NewLog(os.Stderr, "toolchain"))
		},
	}
}

// envCommand tells Dagger's toolchain function what only a look into the container can.
func envCommand() *cobra.Command {
	return &cobra.Command{
		Use: stage.EnvCommand + " JSON", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var spec toolchain.Spec
			if err := json.Unmarshal([]byte(args[0]), &spec); err != nil {
				return err
			}
			variables, err := installToolchain(cmd.Context(), spec)
			fmt.Println(strings.Join(variables, "\n"))
			return err
		},
	}
}

// launchCommand is what Ninja runs for each source file.
func launchCommand() *cobra.Command {
	return &cobra.Command{
		Use: launcher.Command + " LANGUAGE COMPILER...", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return launcher.Run(args[0], args[1:]) },
	}
}

// guardCommand is what stops a build's compilers when kiln is killed.
func guardCommand() *cobra.Command {
	return &cobra.Command{
		Use: proc.GuardCommand + " MARK", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return proc.Watch(os.Stdin, args[0]) },
	}
}

func ccacheEnv(settings ccache.Settings) ([]string, error) {
	settings.Credentials = os.Getenv(ccache.CredentialsVariable)
	return settings.Env()
}

// stageEnv describes this machine to the stages, with the first work directory.
func stageEnv() (stage.Env, error) {
	dir, err := cache.Locate()
	if err != nil {
		return stage.Env{}, err
	}
	self, err := os.Executable()
	return stage.Env{
		Cache: dir, Work: dir.Work(0), Self: self, Log: os.Stderr,
		Credentials: strings.Fields(os.Getenv(source.CredentialsVariable)),
	}, err
}
