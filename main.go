// Build ML inference engines in pinned toolchains.
//
// Each build function returns a directory of libraries and headers, with pkg-config and CMake packages,
// that links wherever it is moved, or a directory of wheels:
//
//	dagger call build-llama --cuda -o out
package main

import "dagger/kiln/internal/dagger"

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
	// The size limit for compiled objects on this machine. Default: 20GB
	// +optional
	ccacheSize string,
) *Kiln {
	return &Kiln{
		Base: base, GitCredentials: gitCredentials,
		CcacheRemote: ccacheRemote, CcacheCredentials: ccacheCredentials,
		CcacheReadOnly: ccacheReadOnly, CcacheSize: ccacheSize,
	}
}
