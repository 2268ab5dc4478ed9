// Build ML inference engines in pinned toolchains.
//
// Each build function returns a directory of libraries and headers, with pkg-config and CMake packages,
// that links wherever it is moved, or a directory of wheels:
//
//	dagger call build-llama --cuda export --path out --wipe
package main

import (
	"dagger/kiln/internal/cli"
	"dagger/kiln/internal/cli/standalone"
	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/dagger"
	"dagger/kiln/pipelines"
)

// The module's binary is also the program that runs the steps. Dagger generates the function main, so the command line
// must take over before that function runs.
func init() {
	if standalone.Active() {
		standalone.RestoreEnv()
		cli.Main()
	}
}

// Kiln builds ML inference engines.
type Kiln struct {
	// +private
	Base *dagger.Container
	// +private
	GitCredentials *dagger.Secret
	// +private
	CcacheRemote string
	// +private
	CcacheCredentials *dagger.Secret
	// +private
	CcacheReadOnly bool
	// +private
	CcacheSize string
}

// New takes the settings that hold for every function.
func New(
	// Replaces the base image, for mirrors and closed networks.
	// The image needs micromamba, /bin/sh and glibc 2.28 or later.
	// For ROCm, it needs ROCm and g++ instead of micromamba.
	// +optional
	base *dagger.Container,
	// Credentials for private repositories and package indexes.
	// Write one on each line, as in ~/.git-credentials: https://user:token@host
	// +optional
	gitCredentials *dagger.Secret,
	// A server that shares compiled objects between machines: redis://HOST or http://HOST/PATH.
	// If the server fails, the build goes on without it.
	// +optional
	ccacheRemote string,
	// The credentials for that server: user:password, or only a password for Redis or a bearer token for HTTP.
	// +optional
	ccacheCredentials *dagger.Secret,
	// Read objects from the remote but write none, as a pull request should.
	// +optional
	ccacheReadOnly bool,
	// The size limit for compiled objects on this machine.
	// +default="20GB"
	ccacheSize string,
) *Kiln {
	return &Kiln{
		Base: base, GitCredentials: gitCredentials,
		CcacheRemote: ccacheRemote, CcacheCredentials: ccacheCredentials,
		CcacheReadOnly: ccacheReadOnly, CcacheSize: ccacheSize,
	}
}

func (k *Kiln) module() pipelines.Module {
	return pipelines.Module{
		Client: dag, Base: k.Base, GitCredentials: k.GitCredentials, CcacheCredentials: k.CcacheCredentials,
		Ccache: ccache.Settings{Remote: k.CcacheRemote, ReadOnly: k.CcacheReadOnly, Size: k.CcacheSize},
	}
}

// Cache is kiln's volumes on this engine.
type Cache struct {
	// +private
	Kiln *Kiln
}

// Show and prune the cache, and move compiled objects between machines
//
// +cache="session"
func (k *Kiln) Cache() *Cache { return &Cache{Kiln: k} }

func (c *Cache) module() pipelines.Module { return c.Kiln.module() }
