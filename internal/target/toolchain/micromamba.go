package toolchain

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/proc"
)

// wrongHash finds the archive's name in micromamba's error message.
var wrongHash = regexp.MustCompile(`SHA256 doesn't match expectation .*/([^/"\s]+)`)

func (p Packages) runMicromamba(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	var progress sync.WaitGroup
	defer progress.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	progress.Go(func() { p.reportProgress(ctx, dir, log) })
	return micromamba(ctx, p.Lock.InstallArgs(p.Prefix), dir)
}

// micromamba runs a command from Lock.InstallArgs. If the command fails, the error says what to check.
func micromamba(ctx context.Context, args []string, dir cache.Dir) error {
	_, err := proc.Command{Args: args, Env: micromambaEnv(dir)}.Output(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	// The error starts with the shell's name, but the failure is micromamba's.
	message := "micromamba" + strings.TrimPrefix(err.Error(), args[0])
	var archives []string
	for _, match := range wrongHash.FindAllStringSubmatch(message, -1) {
		archives = append(archives, match[1])
	}
	if len(archives) > 0 {
		return fmt.Errorf("the mirror of %s served %s with another SHA-256 than the lock has: "+
			"check the mirror that .condarc or the environment names, and any proxy on the way",
			images.Channel, strings.Join(archives, ", "))
	}
	return fmt.Errorf("%s\ncheck that the %s channel can be reached, and run the command again",
		message, images.Channel)
}

// micromambaEnv keeps the user's environment and .condarc, which configure proxies and mirrors. That is safe, because
// the locked hashes determine what is installed.
func micromambaEnv(dir cache.Dir) []string {
	return append(os.Environ(), "CONDA_PKGS_DIRS="+dir.Packages(), "MAMBA_ROOT_PREFIX="+dir.Packages(),
		"MAMBA_REGISTER_ENVS=false", "MAMBA_REMOTE_MAX_RETRIES=4")
}
