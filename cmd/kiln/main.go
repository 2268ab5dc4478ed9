// Command kiln builds ML inference engines in pinned toolchains, on this machine.
// The Dagger module runs this same program in containers.
package main

import "dagger/kiln/internal/cli"

func main() { cli.Main() }
