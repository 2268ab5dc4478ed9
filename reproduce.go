package main

import (
	"context"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
	"dagger/kiln/pipelines"
)

// Build again with a manifest's commits, flags and locks, and say whether the files are identical
//
// +cache="session"
func (k *Kiln) Reproduce(
	ctx context.Context,
	// The share/kiln/manifest.json of an output.
	manifest *dagger.File,
	// Trust the manifest: fetch, install and pass on what it names, which can run any code.
	// +optional
	yes bool,
	// The directory with the source of the original, if it was built from one.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*"]
	source *dagger.Directory,
	// The same for the source of llama.cpp in a stack.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*"]
	llamaSource *dagger.Directory,
	// The same for the source of whisper.cpp in a stack.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*"]
	whisperSource *dagger.Directory,
	// The same for the source of stable-diffusion.cpp in a stack.
	// +optional
	// +ignore=["**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*"]
	sdSource *dagger.Directory,
	// Apple's SDK, if the original was built with one.
	// +optional
	macosSdk *dagger.Directory,
	// The wheel, if the original libtorch was taken from one.
	// +optional
	wheel *dagger.File,
	// The directory of wheels, if the original was built with one.
	// +optional
	wheelhouse *dagger.Directory,
	// The builder's directory with ROCm. Default: that of the hipconfig on PATH, or /opt/rocm
	// +optional
	rocmPath string,
	// The builder's directory with Open MPI, if the original linked one.
	// +optional
	mpi string,
	// How many compilers run at once. Default: as many as fit the cores and the free memory
	// +optional
	jobs int,
	// Compile every file again, and trust no cached object or step.
	// +optional
	noCache bool,
) (string, error) {
	return connect(ctx, k, func(p pipelines.Pipeline) (string, error) {
		p.Ccache.Recompile = noCache
		file, err := toSDK[*sdk.File](ctx, p.Client, manifest)
		if err != nil {
			return "", err
		}
		sources, err := toSources(ctx, p, map[string]engineSource{
			request.OnlySource: {dir: source},
			"llama":            {dir: llamaSource},
			"whisper":          {dir: whisperSource},
			"stable-diffusion": {dir: sdSource},
			stage.MacOSSDK:     {dir: macosSdk},
			stage.GivenWheel:   {dir: holding(stage.WheelFile, wheel)},
			stage.Wheelhouse:   {dir: wheelhouse},
		})
		if err != nil {
			return "", err
		}
		return p.Reproduce(ctx, file, request.Options{ROCmPath: rocmPath, MPI: mpi, Jobs: jobs}, sources, yes)
	})
}
