package pybuild

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/python"
	"dagger/kiln/internal/sys/proc"
)

// torch describes the torch that a package is built against.
type torch struct {
	version string
	// prefix has torch's CMake package.
	prefix string
	// fromConda says that the torch is conda-forge's. Otherwise fromPip lists torch and its dependencies.
	fromConda bool
	fromPip   []python.Installed
}

// condaTorch names the lock and the directory of conda-forge's torch.
const condaTorch = "torch"

var localVersion = regexp.MustCompile(`\+[\w.]+`)

func (b *builder) createVenvWithTorch(ctx context.Context, requirement string, log *proc.Log) error {
	log.Printf("the kernel asks for %s", requirement)
	if err := b.installTorch(ctx, requirement, log); err != nil {
		return err
	}
	found, err := b.venv.Print(ctx, "importlib.metadata, torch",
		"importlib.metadata.version('torch'), torch.utils.cmake_prefix_path")
	b.torch.version, b.torch.prefix, _ = strings.Cut(found, " ")
	return err
}

// installTorch prefers conda-forge's torch if the settings allow. conda-forge gets a release months late, or never.
// Only conda-forge's answer that it has no such torch leads to pip: a channel that is down must not change what is
// built.
func (b *builder) installTorch(ctx context.Context, requirement string, log *proc.Log) error {
	w := b.Settings.Wheels
	if !w.TorchFromConda {
		return b.installTorchWithPip(ctx, requirement, log)
	}
	// conda-forge's package is called pytorch.
	spec := "py" + localVersion.ReplaceAllString(requirement, "") + "[build=cpu*]"
	solved, err := b.installSolved(ctx, condaTorch, []string{spec}, log)
	if err == nil {
		b.torch.fromConda = true
		return b.venv.Create(ctx, b.installed[0].Prefix, solved)
	}
	if !errors.Is(err, images.ErrNoSolution) {
		return fmt.Errorf("%w\nor take torch's own wheel with --torch-index-url %s", err, w.TorchIndexURL)
	}
	lacks := fmt.Sprintf("%s has no %s for Python %s", images.Channel, requirement, b.python().Version)
	log.Printf("%s, so pip takes it from %s", lacks, w.TorchIndexURL)
	if err := b.installTorchWithPip(ctx, requirement, log); err != nil {
		return fmt.Errorf("%s, and %w\nfor torch alone, name another index with --torch-index-url", lacks, err)
	}
	return nil
}

func (b *builder) installTorchWithPip(ctx context.Context, requirement string, log *proc.Log) error {
	err := b.venv.Create(ctx, b.installed[0].Prefix)
	if err != nil {
		return err
	}
	requirements := append([]string{requirement}, b.Pins...)
	b.torch.fromPip, err = torchPip(b.Env, b.venv, b.Settings.Wheels).Install(ctx, log, requirements...)
	return err
}
