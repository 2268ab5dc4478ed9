package toolchain

import (
	"context"

	"dagger/kiln/images"
	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/proc"
)

// InstallSolved installs packages that kiln has no lock for, such as the torch that a source pins.
// The lock that it returns says which ones it got.
func (s Spec) InstallSolved(ctx context.Context, wanted images.Toolchain, prefix string, dir cache.Dir, log *proc.Log) (Packages, error) {
	p := Packages{Lock: s.recorded(wanted.Name), Prefix: prefix}
	if p.Lock != nil {
		return p, p.install(ctx, dir, log)
	}
	p.Lock = new(images.Lock)
	if err := cache.Locked(ctx, dir.Installing(), log, func() (err error) {
		*p.Lock, err = wanted.Solve(ctx, micromambaEnv(dir))
		return err
	}); err != nil {
		return p, err
	}
	return p, p.install(ctx, dir, log)
}
