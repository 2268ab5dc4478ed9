package cli

import (
	"context"
	"slices"
	"sync"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// prefetch installs toolchains while the sources are still being fetched.
type prefetch struct {
	// start can be called several times, and from several goroutines.
	start  func()
	cancel func()
	done   sync.WaitGroup
	err    error
}

func newPrefetch(ctx context.Context, env plan.Env, locks []string) *prefetch {
	ctx, cancel := context.WithCancel(ctx)
	p := &prefetch{cancel: cancel}
	p.start = sync.OnceFunc(func() { p.done.Go(func() { p.err = installMissing(ctx, env, locks) }) })
	return p
}

// wait returns the error of the installs, if they were started.
func (p *prefetch) wait() error {
	p.done.Wait()
	return p.err
}

// stop interrupts the installs. The next build goes on from the packages that were downloaded.
func (p *prefetch) stop() {
	p.cancel()
	p.done.Wait()
}

func installMissing(ctx context.Context, env plan.Env, locks []string) error {
	sets, err := toolchain.Find(env.Cache, locks...)
	sets = slices.DeleteFunc(sets, toolchain.Packages.Installed)
	if err != nil || len(sets) == 0 {
		return err
	}
	return env.Do("toolchain", func(log *proc.Log) error { return toolchain.Install(ctx, sets, env.Cache, log) })
}
