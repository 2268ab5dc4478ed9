// This file is a stand-in, so that the module compiles with no engine: Dagger replaces it with generated code, in its
// own copy, each time it loads the module.

package main

import "dagger/kiln/internal/dagger"

var dag *dagger.Client

func main() { panic("this is a Dagger module: run it with `dagger call`, or use ./cmd/kiln") }
