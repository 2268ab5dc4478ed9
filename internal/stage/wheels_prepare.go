package stage

import (
	"cmp"
	"context"
	"errors"
	"os"

	"dagger/kiln/images"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/python"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
)

// prepare installs all that the packages are built with.
func (b *wheelBuild) prepare(ctx context.Context, packages []recipe.Package, log *proc.Log) error {
	if b.Settings.Has(target.ROCm) {
		known, err := b.tools.HIPArchs(ctx)
		if err := cmp.Or(err, target.CheckHIPArch(b.Settings.GPUArchs[0], known)); err != nil {
			return err
		}
	}
	if err := toolchain.Install(ctx, append(b.tools.Missing(), b.installed...), b.env.Cache, log); err != nil {
		return err
	}
	// The kernel, which is what needs torch, comes last.
	if err := errors.Join(os.MkdirAll(b.temp(), 0o755), b.createVenv(ctx, packages[len(packages)-1].Torch, log)); err != nil {
		return err
	}
	if b.manylinux() {
		if err := b.tools.WriteManylinuxRuntime(ctx, b.manylinuxDir(), b.packages(images.Manylinux)); err != nil {
			return err
		}
	}
	if b.Cross() {
		if err := b.tools.LinkAppleTools(b.venv.Bin("")); err != nil {
			return err
		}
	}
	if b.Cross() && !b.Settings.AppleSDK {
		if err := toolchain.LinkSysroot(b.sysroot(), b.packages(images.MacOSHeaders), b.packages(images.MacOSLibCXX)); err != nil {
			return err
		}
	}
	return b.venv.Retarget(python.Target{CC: b.tools.CC, CXX: b.tools.CXX, Headers: b.pythonHeaders(), MacOSVersion: b.Settings.MacOSVersion})
}

func (b *wheelBuild) sysroot() string {
	if b.Settings.AppleSDK {
		return b.env.path(Given(MacOSSDK))
	}
	return b.in("sysroot")
}

func (b *wheelBuild) pythonHeaders() string {
	if b.Cross() {
		return b.venv.Headers(b.packages(b.python().MacOS()).Prefix)
	}
	return b.venv.Headers(b.installed[0].Prefix)
}

// installSolved installs the locked interpreter again, with packages that have no lock, and returns their directory.
func (b *wheelBuild) installSolved(ctx context.Context, name string, specs []string, log *proc.Log) (string, error) {
	locked := b.installed[0].Lock
	wanted := images.Toolchain{Name: name, Platform: locked.Platform, Specs: append(specs, locked.Package("python").Spec())}
	solved, err := b.spec.InstallSolved(ctx, wanted, b.in(name), b.env.Cache, log)
	if err != nil {
		return "", err
	}
	b.installed = append(b.installed, solved)
	return solved.Prefix, nil
}

// createVenv gives the environment the torch of a requirement, unless that is empty.
func (b *wheelBuild) createVenv(ctx context.Context, torch string, log *proc.Log) error {
	locked := b.installed[0].Prefix
	switch {
	case b.onMac():
		solved, err := b.installSolved(ctx, "python-packages", b.python().BuildSpecs(), log)
		if err != nil {
			return err
		}
		return b.venv.Create(ctx, locked, solved)
	case torch != "":
		return b.createVenvWithTorch(ctx, torch, log)
	}
	return b.venv.Create(ctx, locked)
}
