// A module that has kiln as a dependency, and links its own program to what kiln builds.
package main

import (
	"context"

	"dagger/app/internal/dagger"
)

// App is a program on ggml.
type App struct{}

// Build ggml, link hello.c to it in kiln's toolchain, and run that
//
// +cache="session"
func (*App) Run(
	ctx context.Context,
	// A directory with the source of ggml. Default: kiln's pin
	// +optional
	ggml *dagger.Directory,
	// Replaces kiln's base image.
	// +optional
	base *dagger.Container,
) (string, error) {
	kiln := dag.Kiln(dagger.KilnOpts{Base: base})
	return kiln.Toolchain().
		WithDirectory("/engines", kiln.BuildGgml(dagger.KilnBuildGgmlOpts{Source: ggml})).
		WithDirectory("/app", dag.CurrentModule().Source().Directory("hello")).
		WithExec([]string{"cmake", "-S", "/app", "-B", "/build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH=/engines"}).
		WithExec([]string{"cmake", "--build", "/build"}).
		WithExec([]string{"/build/hello"}).
		Stdout(ctx)
}
