package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/dagger"
	"dagger/kiln/pipelines"
)

// The functions must use the types that the engine generates. pipelines uses the SDK's types, so that it can be
// compiled and called without this module. Both talk to the same engine, and objects cross between them by ID.

// connect runs do on the engine that is running this function.
func connect[Result any](ctx context.Context, k *Kiln, do func(pipelines.Pipeline) (Result, error)) (Result, error) {
	var none Result
	client, err := sdk.Connect(ctx)
	if err != nil {
		return none, err
	}
	defer client.Close()
	p, err := k.pipeline(ctx, client)
	if err != nil {
		return none, err
	}
	return do(p)
}

func (k *Kiln) pipeline(ctx context.Context, client *sdk.Client) (pipelines.Pipeline, error) {
	p := pipelines.Pipeline{
		Client: client,
		Module: client.CurrentModule().Source(),
		Ccache: ccache.Settings{Remote: k.CcacheRemote, ReadOnly: k.CcacheReadOnly, Size: k.CcacheSize},
	}
	var err error
	p.Program, err = ownProgram(client)
	if err != nil {
		return p, err
	}
	p.Base, err = toSDK[*sdk.Container](ctx, client, k.Base)
	if err != nil {
		return p, err
	}
	p.GitCredentials, err = toSDK[*sdk.Secret](ctx, client, k.GitCredentials)
	if err != nil {
		return p, err
	}
	p.CcacheCredentials, err = toSDK[*sdk.Secret](ctx, client, k.CcacheCredentials)
	if err != nil {
		return p, err
	}
	return p.ForEngine(ctx)
}

// call is connect for a result that is an object. It returns the object as a generated type.
func call[Generated dagger.Loadable[Generated], Result interface {
	ID(context.Context) (sdk.ID, error)
}](ctx context.Context, k *Kiln, do func(pipelines.Pipeline) (Result, error)) (Generated, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (none Generated, err error) {
		result, err := do(p)
		if err != nil {
			return none, err
		}
		id, err := result.ID(ctx)
		//nolint:unconvert // the two ID types are the same only in the stand-ins
		return dagger.Ref[Generated](dag, dagger.ID(id)), err
	})
}

// onDirectory is call for a function from one directory to another.
func onDirectory(
	ctx context.Context, k *Kiln, given *dagger.Directory,
	do func(pipelines.Pipeline, *sdk.Directory) (*sdk.Directory, error),
) (*dagger.Directory, error) {
	return call[*dagger.Directory](ctx, k, func(p pipelines.Pipeline) (*sdk.Directory, error) {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, given)
		if err != nil {
			return nil, err
		}
		return do(p, dir)
	})
}

// toSDK returns an object as an SDK type. It returns nil for nil.
func toSDK[SDK sdk.Loadable[SDK], Generated interface {
	comparable
	ID(context.Context) (dagger.ID, error)
}](ctx context.Context, client *sdk.Client, object Generated) (none SDK, err error) {
	var missing Generated
	if object == missing {
		return none, nil
	}
	id, err := object.ID(ctx)
	return sdk.Ref[SDK](client, sdk.ID(id)), err //nolint:unconvert // as above
}

func directoriesToSDK(ctx context.Context, client *sdk.Client, dirs []*dagger.Directory) ([]*sdk.Directory, error) {
	var converted []*sdk.Directory
	for _, dir := range dirs {
		one, err := toSDK[*sdk.Directory](ctx, client, dir)
		if err != nil {
			return nil, err
		}
		converted = append(converted, one)
	}
	return converted, nil
}

// arguments is like pipelines.Arguments, with the generated types.
type arguments map[string]any

func (a arguments) convert(ctx context.Context, client *sdk.Client) (pipelines.Arguments, error) {
	converted := pipelines.Arguments{}
	for name, argument := range a {
		var err error
		switch value := argument.(type) {
		case *dagger.Directory:
			converted[name], err = toSDK[*sdk.Directory](ctx, client, value)
		case *dagger.File:
			converted[name], err = toSDK[*sdk.File](ctx, client, value)
		case []*dagger.Directory:
			converted[name], err = directoriesToSDK(ctx, client, value)
		default:
			converted[name] = value
		}
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// The generated functions call these methods.

func (k *Kiln) build(ctx context.Context, command string, given arguments) (*dagger.Directory, error) {
	return call[*dagger.Directory](ctx, k, func(p pipelines.Pipeline) (*sdk.Directory, error) {
		converted, err := given.convert(ctx, p.Client)
		if err != nil {
			return nil, err
		}
		return p.Build(ctx, command, converted)
	})
}

func (k *Kiln) buildProject(ctx context.Context, project *dagger.Directory, targets []string, given arguments) (
	*dagger.Directory, error,
) {
	return onDirectory(ctx, k, project, func(p pipelines.Pipeline, dir *sdk.Directory) (*sdk.Directory, error) {
		return p.BuildProject(ctx, dir, targets, pipelines.Arguments(given))
	})
}

func (k *Kiln) toolchain(ctx context.Context, given arguments) (*dagger.Container, error) {
	return call[*dagger.Container](ctx, k, func(p pipelines.Pipeline) (*sdk.Container, error) {
		converted, err := given.convert(ctx, p.Client)
		if err != nil {
			return nil, err
		}
		return p.Toolchain(ctx, converted)
	})
}

func (k *Kiln) reproduce(ctx context.Context, manifest *dagger.File, given arguments) (string, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (string, error) {
		file, err := toSDK[*sdk.File](ctx, p.Client, manifest)
		if err != nil {
			return "", err
		}
		converted, err := given.convert(ctx, p.Client)
		if err != nil {
			return "", err
		}
		return p.Reproduce(ctx, file, converted)
	})
}
