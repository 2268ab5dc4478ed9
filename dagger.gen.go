// Stand-in for the file that `dagger develop` generates, so that the module compiles with no engine.

package main

import "dagger/kiln/internal/dagger"

var dag *dagger.Client

func main() { panic("this is a Dagger module: run it with `dagger call`, or use ./cmd/kiln") }
