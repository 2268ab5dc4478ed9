package pybuild

import (
	"context"
	"os"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/toolchain"
)

// prepare installs everything that the packages are built with, and opens the workspace.
func (b *builder) prepare(ctx context.Context, packages []engine.Package, log *proc.Log) error {
	if err := b.checkArch(ctx); err != nil {
		return err
	}
	if err := toolchain.Install(ctx, append(b.Tools.Missing(), b.installed...), b.Env.Cache, log); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Temp(), 0o755); err != nil {
		return err
	}
	if err := b.createVenv(ctx, packages[len(packages)-1], log); err != nil {
		return err
	}
	if err := b.prepareSystem(ctx); err != nil {
		return err
	}
	target := python.Target{
		CC: b.Tools.CC, CXX: b.Tools.CXX, Headers: b.pythonHeaders(), MacOSVersion: b.Settings.MacOSVersion,
	}
	if err := b.venv.Retarget(target); err != nil {
		return err
	}
	return b.Open(ctx)
}

func (b *builder) checkArch(ctx context.Context) error {
	if !b.Settings.Has(backend.ROCm) {
		return nil
	}
	known, err := b.Tools.HIPArchs(ctx)
	if err != nil {
		return err
	}
	return backend.CheckHIPArch(b.Settings.GPUArchs[0], known)
}

// prepareSystem writes the files that stand for the system which the wheel runs on.
func (b *builder) prepareSystem(ctx context.Context) error {
	if b.isBinding() {
		return b.prepareBinding(ctx)
	}
	if b.isManylinux() {
		return b.Tools.WriteManylinuxRuntime(ctx, b.manylinuxDir(), b.packages(images.Manylinux))
	}
	if !b.IsCross() {
		return nil
	}
	if err := b.Tools.LinkAppleTools(b.venv.Bin("")); err != nil {
		return err
	}
	if b.Settings.AppleSDK {
		return nil
	}
	return toolchain.LinkSysroot(b.sysroot(), b.packages(images.MacOSHeaders), b.packages(images.MacOSLibCXX))
}

func (b *builder) sysroot() string {
	if b.Settings.AppleSDK {
		return b.SDK()
	}
	return b.in("sysroot")
}

func (b *builder) pythonHeaders() string {
	if b.isBinding() {
		return b.bindingHeaders()
	}
	if b.IsCross() {
		return b.venv.Headers(b.packages(b.python().MacOS()).Prefix)
	}
	return b.venv.Headers(b.installed[0].Prefix)
}

// installSolved installs the locked interpreter again, with packages that have no lock, and returns the directory.
func (b *builder) installSolved(ctx context.Context, name string, specs []string, log *proc.Log) (string, error) {
	locked := b.installed[0].Lock
	wanted := images.Toolchain{
		Name: name, Platform: locked.Platform, Specs: append(specs, locked.Package("python").Spec()),
	}
	solved, err := b.Spec.InstallSolved(ctx, wanted, b.in(name), b.Env.Cache, log)
	if err != nil {
		return "", err
	}
	b.installed = append(b.installed, solved)
	return solved.Prefix, nil
}

// createVenv makes the environment that the packages are built in. Only the last package may need torch.
func (b *builder) createVenv(ctx context.Context, last engine.Package, log *proc.Log) error {
	locked := b.installed[0].Prefix
	switch {
	case b.isOnMac():
		solved, err := b.installSolved(ctx, "python-packages", b.python().BuildSpecs(), log)
		if err != nil {
			return err
		}
		return b.venv.Create(ctx, locked, solved)
	case last.Torch != nil:
		requirement, err := last.Torch(ctx, python.Interpreter(locked))
		if err != nil {
			return err
		}
		return b.createVenvWithTorch(ctx, requirement, log)
	}
	return b.venv.Create(ctx, locked)
}
