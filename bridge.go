package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
	"dagger/kiln/pipelines"
)

// The functions must use the types that the engine generates, and pipelines uses the SDK's, so that it can be
// compiled and called without this module. Both talk to the same engine, and objects cross between them by ID.

// connect runs do on the engine that is running this function.
func connect[Result any](ctx context.Context, k *Kiln, do func(pipelines.Pipeline) (Result, error)) (none Result, err error) {
	client, err := sdk.Connect(ctx)
	if err != nil {
		return none, err
	}
	defer client.Close()
	p := pipelines.Pipeline{Client: client, Module: client.CurrentModule().Source()}
	if p.Base, err = toSDK[*sdk.Container](ctx, client, k.Base); err != nil {
		return none, err
	}
	if p.GitCredentials, err = toSDK[*sdk.Secret](ctx, client, k.GitCredentials); err != nil {
		return none, err
	}
	p.Ccache = ccache.Settings{Remote: k.CcacheRemote, ReadOnly: k.CcacheReadOnly, Size: k.CcacheSize}
	if p.CcacheCredentials, err = toSDK[*sdk.Secret](ctx, client, k.CcacheCredentials); err != nil {
		return none, err
	}
	p, err = p.ForEngine(ctx)
	if err != nil {
		return none, err
	}
	return do(p)
}

// call is connect for an object, which it hands back as a generated type.
func call[Generated dagger.Loadable[Generated], Result interface {
	ID(context.Context) (sdk.ID, error)
}](ctx context.Context, k *Kiln, do func(pipelines.Pipeline) (Result, error)) (Generated, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (none Generated, err error) {
		result, err := do(p)
		if err != nil {
			return none, err
		}
		id, err := result.ID(ctx)
		return dagger.Ref[Generated](dag, dagger.ID(id)), err //nolint:unconvert // the types are the same only in the stand-ins
	})
}

// toSDK keeps nil as nil.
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

// engineSource is one engine's three source arguments.
type engineSource struct {
	dir       *dagger.Directory
	repo, ref string
}

// holding returns a directory with that one file in it, or nil if there is no file.
func holding(name string, file *dagger.File) *dagger.Directory {
	if file == nil {
		return nil
	}
	return dag.Directory().WithFile(name, file)
}

func toSources(ctx context.Context, p pipelines.Pipeline, given map[string]engineSource) (map[string]pipelines.Source, error) {
	sources := map[string]pipelines.Source{}
	for engine, source := range given {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, source.dir)
		if err != nil {
			return nil, err
		}
		sources[engine] = pipelines.Source{Dir: dir, Repo: source.repo, Ref: source.ref}
	}
	return sources, nil
}

func (k *Kiln) build(ctx context.Context, options request.Options, given map[string]engineSource) (*dagger.Directory, error) {
	return call[*dagger.Directory](ctx, k, func(p pipelines.Pipeline) (*sdk.Directory, error) {
		sources, err := toSources(ctx, p, given)
		if err != nil {
			return nil, err
		}
		return p.Build(ctx, options, sources)
	})
}
