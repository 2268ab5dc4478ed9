package stage

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/proc"
)

// condaTorch names the lock and the directory of conda-forge's torch.
const condaTorch = "torch"

var localVersion = regexp.MustCompile(`\+[\w.]+`)

// createVenvWithTorch makes the environment in which a kernel is built against the torch of a requirement.
func (b *wheelBuild) createVenvWithTorch(ctx context.Context, torch string, log *proc.Log) error {
	log.Printf("the kernel asks for %s", torch)
	if err := b.installTorch(ctx, torch, log); err != nil {
		return err
	}
	found, err := b.venv.Print(ctx, "importlib.metadata, torch",
		"importlib.metadata.version('torch'), torch.utils.cmake_prefix_path")
	b.torchVersion, b.torchPrefix, _ = strings.Cut(found, " ")
	return err
}

// installTorch prefers conda-forge's torch if the request allows. conda-forge gets a release months late, or never.
// Only its answer that it has none leads to pip: a channel that is down must not change what is built.
func (b *wheelBuild) installTorch(ctx context.Context, torch string, log *proc.Log) error {
	w := b.Settings.Wheels
	if !w.TorchFromConda {
		return b.installTorchWithPip(ctx, torch, log)
	}
	// conda-forge's name for it is pytorch.
	spec := "py" + localVersion.ReplaceAllString(torch, "") + "[build=cpu*]"
	solved, err := b.installSolved(ctx, condaTorch, []string{spec}, log)
	if err == nil {
		b.torchFromConda = true
		return b.venv.Create(ctx, b.installed[0].Prefix, solved)
	}
	if !errors.Is(err, images.ErrNoSolution) {
		return fmt.Errorf("%w\nor take torch's own wheel with --torch-index-url %s", err, w.TorchIndexURL)
	}
	lacks := fmt.Sprintf("%s has no %s for Python %s", images.Channel, torch, b.python().Version)
	log.Printf("%s, so pip takes it from %s", lacks, w.TorchIndexURL)
	if err := b.installTorchWithPip(ctx, torch, log); err != nil {
		return fmt.Errorf("%s, and %w\nfor torch alone, name another index with --torch-index-url", lacks, err)
	}
	return nil
}

func (b *wheelBuild) installTorchWithPip(ctx context.Context, torch string, log *proc.Log) (err error) {
	if err := b.venv.Create(ctx, b.installed[0].Prefix); err != nil {
		return err
	}
	requirements := append([]string{torch}, b.Pins...)
	b.fromPip, err = torchPip(b.env, b.venv, b.Settings.Wheels).Install(ctx, log, requirements...)
	return err
}
