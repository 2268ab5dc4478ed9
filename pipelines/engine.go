package pipelines

import (
	"context"
	"errors"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/run/container"
)

// engine implements container.Engine.
type engine struct {
	client *dagger.Client
	// inputs has Dagger's object for the name of each input.
	inputs map[string]any
}

func exitError(err error) error {
	if exec, isExec := errors.AsType[*dagger.ExecError](err); isExec {
		return &container.ExitError{Code: exec.ExitCode, Stdout: exec.Stdout, Stderr: exec.Stderr}
	}
	return err
}

func (e engine) Sync(ctx context.Context, c *container.Container) error {
	_, err := e.container(c).Sync(ctx)
	return exitError(err)
}

func (e engine) Stdout(ctx context.Context, c *container.Container) (string, error) {
	text, err := e.container(c).Stdout(ctx)
	return text, exitError(err)
}

func (e engine) Platform(ctx context.Context, c *container.Container) (string, error) {
	platform, err := e.container(c).Platform(ctx)
	return string(platform), err
}

func (e engine) Address(ctx context.Context, c *container.Container) (string, error) {
	return e.container(c).ImageRef(ctx)
}

var existsTypes = map[container.Kind]dagger.ExistsType{
	container.FileKind: dagger.ExistsTypeRegularType, container.DirKind: dagger.ExistsTypeDirectoryType,
}

func (e engine) Exists(ctx context.Context, dir container.Source, name string, kind container.Kind) (bool, error) {
	return e.directory(dir).Exists(ctx, name, dagger.DirectoryExistsOpts{ExpectedType: existsTypes[kind]})
}

func (e engine) Glob(ctx context.Context, dir container.Source, pattern string) ([]string, error) {
	return e.directory(dir).Glob(ctx, pattern)
}

func (e engine) Size(ctx context.Context, file container.Source) (int, error) {
	return e.file(file).Size(ctx)
}

func (e engine) Read(ctx context.Context, file container.Source) (string, error) {
	return e.file(file).Contents(ctx)
}
