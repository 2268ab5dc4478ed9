// Stand-in for the file that `dagger develop` generates, so that the module compiles with no engine.

// Package dagger has the engine's types.
package dagger

import sdk "dagger.io/dagger"

type (
	Client          = sdk.Client
	Container       = sdk.Container
	Directory       = sdk.Directory
	File            = sdk.File
	ID              = sdk.ID
	Loadable[T any] = sdk.Loadable[T]
	Secret          = sdk.Secret
)

func Ref[T Loadable[T]](client *Client, id ID) T { return sdk.Ref[T](client, id) }
