package pipelines

import (
	"context"
	"errors"
	"sync"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/run/container"
)

// engine implements container.Engine.
type engine struct {
	client *dagger.Client
	// inputs has Dagger's object for the name of each input.
	inputs map[string]any
	// declared has the containers that the engine has been told of.
	declared *sync.Map
}

func exitError(err error) error {
	if exec, isExec := errors.AsType[*dagger.ExecError](err); isExec {
		return &container.ExitError{Code: exec.ExitCode, Stdout: exec.Stdout, Stderr: exec.Stderr}
	}
	return err
}

func (e engine) Sync(ctx context.Context, c *container.Container) error {
	if err := e.declare(ctx, c); err != nil {
		return err
	}
	_, err := e.container(c).Sync(ctx)
	return exitError(err)
}

func (e engine) Stdout(ctx context.Context, c *container.Container) (string, error) {
	if err := e.Sync(ctx, c); err != nil {
		return "", err
	}
	text, err := e.container(c).Stdout(hidden(ctx))
	return text, exitError(err)
}

func (e engine) Platform(ctx context.Context, c *container.Container) (string, error) {
	platform, err := e.container(c).Platform(hidden(ctx))
	return string(platform), err
}

func (e engine) Address(ctx context.Context, c *container.Container) (string, error) {
	return e.container(c).ImageRef(hidden(ctx))
}

var existsTypes = map[container.Kind]dagger.ExistsType{
	container.FileKind: dagger.ExistsTypeRegularType, container.DirKind: dagger.ExistsTypeDirectoryType,
}

func (e engine) Exists(ctx context.Context, dir container.Source, name string, kind container.Kind) (bool, error) {
	return e.directory(dir).Exists(hidden(ctx), name, dagger.DirectoryExistsOpts{ExpectedType: existsTypes[kind]})
}

func (e engine) Glob(ctx context.Context, dir container.Source, pattern string) ([]string, error) {
	return e.directory(dir).Glob(hidden(ctx), pattern)
}

func (e engine) Size(ctx context.Context, file container.Source) (int, error) {
	return e.file(file).Size(hidden(ctx))
}

func (e engine) Read(ctx context.Context, file container.Source) (string, error) {
	return e.file(file).Contents(hidden(ctx))
}
