// Package dagger has the engine's API. This file is a stand-in, so that the module compiles with no engine: Dagger
// replaces it with generated code, in its own copy, each time it loads the module.
package dagger

import sdk "dagger.io/dagger"

type (
	Client                        = sdk.Client
	Container                     = sdk.Container
	ContainerOpts                 = sdk.ContainerOpts
	ContainerWithEnvVariableOpts  = sdk.ContainerWithEnvVariableOpts
	ContainerWithMountedCacheOpts = sdk.ContainerWithMountedCacheOpts
	Directory                     = sdk.Directory
	DirectoryExistsOpts           = sdk.DirectoryExistsOpts
	DirectoryFilterOpts           = sdk.DirectoryFilterOpts
	DirectoryWithNewDirectoryOpts = sdk.DirectoryWithNewDirectoryOpts
	ExecError                     = sdk.ExecError
	ExistsType                    = sdk.ExistsType
	File                          = sdk.File
	Secret                        = sdk.Secret
)

const (
	CacheSharingModeLocked  = sdk.CacheSharingModeLocked
	ExistsTypeDirectoryType = sdk.ExistsTypeDirectoryType
	ExistsTypeRegularType   = sdk.ExistsTypeRegularType
)
