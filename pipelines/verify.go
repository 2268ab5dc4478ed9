package pipelines

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"dagger.io/dagger"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/assemble"
)

func readManifest(ctx context.Context, file *dagger.File) (m manifest.Manifest, err error) {
	size, err := file.Size(ctx)
	if err != nil {
		return m, fmt.Errorf("there is no %s, so this is no output of kiln's: %w", manifest.Path, err)
	}
	if err := manifest.CheckSize(size); err != nil {
		return m, fmt.Errorf("the manifest: %w", err)
	}
	text, err := file.Contents(ctx)
	if err == nil {
		m, err = manifest.Decode(strings.NewReader(text))
	}
	if err != nil {
		return m, fmt.Errorf("the manifest: %w", err)
	}
	return m, nil
}

// Verify returns the report of an output's audit. If the output fails the audit, the error has the report.
func (p Pipeline) Verify(ctx context.Context, tree *dagger.Directory, json, run bool) (string, error) {
	m, err := readManifest(ctx, tree.File(manifest.Path))
	if err != nil {
		return "", err
	}
	container := p.toolchain(nil)
	if run {
		container, err = p.consumerToolchain(ctx, m)
		if err != nil {
			return "", err
		}
	}
	args := []string{
		program, "verify", treeDir, "--json=" + strconv.FormatBool(json), "--run=" + strconv.FormatBool(run),
	}
	report, err := container.WithMountedDirectory(treeDir, tree).WithExec(args).Stdout(ctx)
	if failed, isExec := errors.AsType[*dagger.ExecError](err); isExec {
		return "", fmt.Errorf("%w\n%s", explain(err), failed.Stdout)
	}
	return report, err
}

// consumerToolchain returns a container that can link a program to the output, if any container can.
func (p Pipeline) consumerToolchain(ctx context.Context, m manifest.Manifest) (*dagger.Container, error) {
	consumer, err := replay.ResolveConsumer(m, spec.Locked, spec.Unchecked(string(platform)))
	if err != nil {
		return nil, err
	}
	if consumer.WhyNot != "" {
		return p.toolchain(nil), nil
	}
	p, err = p.withBaseFor(ctx, consumer.Build)
	return p.toolchain(assemble.ConsumerLocks(consumer.Build.Tools)), err
}
