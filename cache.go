package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/pipelines"
)

// Cache is kiln's volumes on this engine.
type Cache struct {
	// +private
	Kiln *Kiln
}

// Show and prune the cache, and move compiled objects between machines
//
// +cache="session"
func (k *Kiln) Cache() *Cache { return &Cache{Kiln: k} }

// Show what the cache holds
//
// +cache="never"
func (c *Cache) Show(ctx context.Context) (string, error) {
	return connect(ctx, c.Kiln, func(p pipelines.Pipeline) (string, error) { return p.ShowCache(ctx) })
}

// Remove downloads, outdated toolchains and what killed builds left
//
// +cache="never"
func (c *Cache) Prune(
	ctx context.Context,
	// Keep only the most recently used compiled objects, up to this size, such as 2GB.
	// +optional
	maxSize string,
	// Keep only the compiled objects that a build has used within this many days.
	// +optional
	maxDays int,
	// Empty the cache.
	// +optional
	all bool,
) (string, error) {
	return connect(ctx, c.Kiln, func(p pipelines.Pipeline) (string, error) {
		return p.PruneCache(ctx, pipelines.Limits{MaxSize: maxSize, MaxDays: maxDays}, all)
	})
}

// Write the compiled objects to a directory, for CI's cache or another machine
//
// +cache="never"
func (c *Cache) Export(
	ctx context.Context,
	// Keep only the most recently used compiled objects, up to this size, such as 2GB.
	// +optional
	maxSize string,
	// Keep only the compiled objects that a build has used within this many days.
	// +optional
	maxDays int,
) (*dagger.Directory, error) {
	return call[*dagger.Directory](ctx, c.Kiln, func(p pipelines.Pipeline) (*sdk.Directory, error) {
		return p.ExportCache(ctx, pipelines.Limits{MaxSize: maxSize, MaxDays: maxDays})
	})
}

// This function is not called Import, because Dagger would write that keyword into every Go module that uses kiln.

// Add the compiled objects of an export to the cache
//
// +cache="never"
func (c *Cache) Load(
	ctx context.Context,
	// The directory that export or a shard wrote, or a directory of such directories.
	// An empty directory, as on CI's first run, adds nothing.
	from *dagger.Directory,
) (string, error) {
	return connect(ctx, c.Kiln, func(p pipelines.Pipeline) (string, error) {
		dir, err := toSDK[*sdk.Directory](ctx, p.Client, from)
		if err != nil {
			return "", err
		}
		return p.ImportCache(ctx, dir)
	})
}

// Print the key under which CI should keep a build's export
func (c *Cache) Key(
	ctx context.Context,
	// The build's command and flags, as one string with a shell's quoting. Its sources are not read.
	build string,
) (string, error) {
	return connect(ctx, c.Kiln, func(p pipelines.Pipeline) (string, error) { return p.CacheKey(ctx, build) })
}
