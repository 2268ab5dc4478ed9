package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/proc"
)

var (
	errWrongHash = errors.New("check the mirror that .condarc or the environment names, and any proxy on the way")

	// wrongHash finds the archive's name in micromamba's error message.
	wrongHash = regexp.MustCompile(`SHA256 doesn't match expectation .*/([^/"\s]+)`)
	// notFound matches micromamba's errors for a file that a server or a directory lacks. Object stores answer 403 for
	// a missing file.
	notFound = regexp.MustCompile(`status:? 40[34]|Could not read a file|Couldn't read a file`)
)

func (p Packages) runMicromamba(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	var progress sync.WaitGroup
	defer progress.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	progress.Go(func() { p.reportProgress(ctx, dir, log) })

	located := *p.Lock
	located.Packages = slices.Clone(located.Packages)
	for i, pkg := range p.Lock.Packages {
		archive, err := p.locateArchive(ctx, pkg, dir)
		if err != nil {
			return err
		}
		located.Packages[i] = archive
	}
	return micromamba(ctx, located.InstallArgs(p.Prefix), dir)
}

// locateArchive finds the Subdir and Extension that a lock of format 1 omits. It downloads each candidate until a
// download has the locked hash. The download stays in the package cache for the install.
func (p Packages) locateArchive(ctx context.Context, wanted images.Package, dir cache.Dir) (images.Package, error) {
	candidates := p.Lock.Candidates(wanted)
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	failure := fmt.Errorf("%s has no archive of %s for %s or noarch: use a mirror that has the package",
		p.Lock.Channel, wanted.File(), p.Lock.Platform)
	for _, candidate := range candidates {
		single := *p.Lock
		single.Packages = []images.Package{candidate}
		downloadErr := micromamba(ctx, append(single.InstallArgs(p.Prefix), "--download-only"), dir)
		// Even a download creates the prefix.
		if err := os.RemoveAll(p.Prefix); err != nil {
			return wanted, err
		}
		switch {
		case downloadErr == nil:
			return candidate, nil
		case errors.Is(downloadErr, errWrongHash):
			// A package can exist as both .conda and .tar.bz2, and the lock's hash matches only one archive.
			failure = downloadErr
		case !notFound.MatchString(downloadErr.Error()):
			return wanted, downloadErr
		}
	}
	return wanted, failure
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
		return fmt.Errorf("the mirror of %s served %s with another SHA-256 than the lock has: %w",
			images.Channel, strings.Join(archives, ", "), errWrongHash)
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
