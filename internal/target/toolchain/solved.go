package toolchain

import (
	"context"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/proc"
)

// InstallSolved solves and installs packages that have no built-in lock, such as the torch version that a source pins.
// A recorded lock replaces the solve. The lock in the result lists the installed packages.
func (s Spec) InstallSolved(
	ctx context.Context, wanted images.Toolchain, prefix string, dir cache.Dir, log *proc.Log,
) (Packages, error) {
	p := Packages{Lock: s.recorded(wanted.Name), Prefix: prefix}
	if p.Lock != nil {
		return p, p.install(ctx, dir, log)
	}
	p.Lock = new(images.Lock)
	solve := func() (err error) {
		*p.Lock, err = wanted.Solve(ctx, micromambaEnv(dir))
		return err
	}
	if err := cache.Locked(ctx, dir.Installing(), log, solve); err != nil {
		return p, err
	}
	return p, p.install(ctx, dir, log)
}
