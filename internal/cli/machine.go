package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/outdir"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/platform"
)

// thisMachine shows the user's files to the resolver.
var thisMachine = spec.Host{
	Platform: platform.Host(),
	Contains: func(dir spec.Directory, name string) bool { return files.Exists(os.DirFS(string(dir)), name) },
	IsFile: func(file spec.File) bool {
		info, err := os.Stat(string(file))
		return err == nil && info.Mode().IsRegular()
	},
	ReadTree: func(dir spec.Directory) (manifest.Manifest, error) { return manifest.Read(string(dir)) },
}

// machineEnv describes this machine to the steps, with the first work directory.
func machineEnv() (plan.Env, error) {
	dir, err := cache.Locate()
	if err != nil {
		return plan.Env{}, err
	}
	self, err := os.Executable()
	return plan.Env{
		Cache: dir, Work: dir.Work(0), Self: self, Log: os.Stderr,
		Credentials: strings.Fields(os.Getenv(source.CredentialsVariable)),
	}, err
}

func ccacheEnv(settings ccache.Settings) ([]string, error) {
	settings.Credentials = os.Getenv(ccache.CredentialsVariable)
	return settings.Env()
}

// checkPrograms reports the programs that the build needs and this machine lacks.
func checkPrograms(ctx context.Context, r spec.Resolved, env plan.Env, problems *spec.Problems) {
	needsGit := func(c spec.Checkout) bool { return c.Repo != "" || len(r.Source(c.Engine).Patches) > 0 }
	if slices.ContainsFunc(r.Checkouts, needsGit) {
		_, err := proc.Find("git")
		problems.Add("sources", err)
	}
	if env.Cache == "" {
		return
	}
	tools, err := r.Tools.Locate(ctx, env.Cache)
	if err == nil && len(tools.Missing()) > 0 {
		_, err = proc.Find("micromamba")
	}
	problems.Add("toolchain", err)
}

// checkOutput makes every check of -o that is possible before the build.
func checkOutput(output outdir.Dir) error {
	if err := output.Check(); err != nil {
		return err
	}
	return checkOutsideCache(output.Path)
}

func checkOutsideCache(output string) error {
	path, err := files.Resolve(output)
	if err != nil {
		return err
	}
	dir, err := cache.Locate()
	if err != nil {
		return nil //nolint:nilerr // newRunner reports it
	}
	if dir.Overlaps(path) {
		return fmt.Errorf("%s holds kiln's cache, or lies in a part of it that kiln empties: "+
			"name another directory, or move the cache with %s", output, cache.Variable)
	}
	return nil
}
