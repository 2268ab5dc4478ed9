package launcher

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"time"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/sys/proc"
)

// runCcache runs ccache. If a compile fails while a remote cache is in use, runCcache retries without the remote cache,
// because ccache treats some remote faults, such as a corrupt entry, as fatal errors.
func (c Config) runCcache(ctx context.Context, args, env []string) (*result, error) {
	storage := proc.Lookup(env, ccache.RemoteVariable)
	if storage != "" && !c.remoteDisabled() {
		result, err := c.runWithRemote(args, env, ccache.Patience(storage))
		if err != nil || result.status() == 0 || ctx.Err() != nil {
			return result, err
		}
	}
	return execute(args, without(env, ccache.RemoteVariable, ccache.ReshareVariable), (*exec.Cmd).Wait)
}

// remoteDisabled reports whether an earlier compile found the remote cache too slow.
func (c Config) remoteDisabled() bool {
	_, err := os.Stat(c.SlowRemote)
	return err == nil
}

// runWithRemote runs ccache. If ccache runs for patience with no compiler running, runWithRemote kills ccache and
// disables the remote cache for the rest of the build. ccache's timeouts are not enough, because they restart with
// every byte received.
func (c Config) runWithRemote(args, env []string, patience time.Duration) (*result, error) {
	mark := "KILN_COMPILE=" + rand.Text()
	return execute(args, append(slices.Clip(env), mark), func(command *exec.Cmd) error {
		ended := make(chan error, 1)
		go func() { ended <- command.Wait() }()
		for lastBusy := time.Now(); time.Since(lastBusy) < patience; {
			select {
			case err := <-ended:
				return err
			case <-time.After(time.Second):
			}
			// The compiler inherits the mark from ccache, so a second process means that the compiler is running.
			if proc.CountWith(mark) > 1 {
				lastBusy = time.Now()
			}
		}
		writeErr := os.WriteFile(c.SlowRemote, nil, 0o644)
		_ = command.Process.Kill() // ccache may have just exited
		err := <-ended
		if writeErr != nil {
			return writeErr
		}
		return err
	})
}
