package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
)

func engineCommand(engine *recipe.Recipe) *cobra.Command {
	name := "build-" + engine.Name
	return buildCommand(name, []*recipe.Recipe{engine}, &cobra.Command{
		Short: "Build " + engine.Title + " as a tree of libraries and headers",
		Example: fmt.Sprintf(`  kiln %[1]s -o out
  kiln %[1]s --cuda --gpu-archs 86,90 -o out
  kiln %[1]s --source ../%[2]s --shared -o out`, name, engine.Title),
	})
}

func stackCommand() *cobra.Command {
	return buildCommand(request.Stack, recipe.Engines, &cobra.Command{
		Short: "Build llama.cpp, whisper.cpp and stable-diffusion.cpp on one ggml, as one tree",
		Example: `  kiln build-stack --cuda -o out
  kiln build-stack --engines llama,whisper --programs llama-server,whisper-cli -o out`,
	})
}

func rocshmemCommand() *cobra.Command {
	return buildCommand(request.ROCSHMEM, []*recipe.Recipe{recipe.ROCSHMEM}, &cobra.Command{
		Short: "Build rocSHMEM with all its backends and its functional tests, as a tree with an env file",
		Example: `  kiln build-rocshmem --gpu-archs gfx942,gfx950 -o out
  source out/rocshmem.env`,
	})
}

func sglangCommand() *cobra.Command {
	return buildCommand(request.SGLang, []*recipe.Recipe{recipe.SGLang}, &cobra.Command{
		Short: "Build SGLang's wheels, or download its published ones, with a requirements file",
		Example: `  kiln build-sglang --python 3.12 -o out
  kiln build-sglang --cuda --version 0.5.21 -o out
  pip install -r out/requirements.txt out/*.whl`,
	})
}

func pytorchCommand() *cobra.Command {
	return buildCommand(request.PyTorch, []*recipe.Recipe{recipe.PyTorch}, &cobra.Command{
		Short: "Build PyTorch as a wheel for each Python",
		Example: `  kiln build-pytorch --version 2.14.1 --python 3.12,3.14t -o out
  kiln build-pytorch --source ../pytorch --platform darwin/arm64 -o out`,
	})
}

func libtorchCommand() *cobra.Command {
	return buildCommand(request.Libtorch, []*recipe.Recipe{recipe.PyTorch}, &cobra.Command{
		Short: "Build PyTorch's C++ libraries and headers as a zip, from source or from a wheel",
		Example: `  kiln build-libtorch --version 2.14.1 -o out
  kiln build-libtorch --wheel torch-2.14.1-cp312-cp312-macosx_11_0_arm64.whl -o out`,
	})
}

// buildCommand gives cmd the flags for building those engines.
func buildCommand(name string, engines []*recipe.Recipe, cmd *cobra.Command) *cobra.Command {
	b := &build{options: request.Options{Command: name}}
	cmd.Use, cmd.RunE = name+" -o DIR", b.run
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&b.output.Path, "output", "o", "", "The directory to write. It must be new, empty or an earlier output, and is replaced in one step.")
	addForceFlag(flags, &b.output)
	if name == request.Stack {
		flags.StringSliceVar(&b.options.Engines, "engines", nil,
			"Which of llama, whisper and stable-diffusion to build. ggml is llama.cpp's in any case. Default: all three")
	}
	for _, engine := range engines {
		b.sources = append(b.sources, addSourceFlags(flags, engine, request.FlagPrefix(name, engine)))
	}
	switch name {
	case request.ROCSHMEM:
		addROCSHMEMFlags(flags, &b.options)
	case request.SGLang:
		b.sources = append(b.sources, addSGLangFlags(flags, &b.options))
	case request.PyTorch, request.Libtorch:
		b.sources = append(b.sources, addPyTorchFlags(flags, &b.options)...)
	default:
		b.sources = append(b.sources, addToolchainFlags(flags, &b.options))
		addTargetFlags(flags, &b.options)
	}
	addCommonFlags(flags, &b.options)
	if slices.Contains(recipe.Engines, engines[0]) {
		addEngineFlags(flags, engines, &b.options)
	} else if engines[0] == recipe.GGML {
		flags.StringSliceVar(&b.options.Programs, "programs", nil,
			"ggml's tests and examples to build into bin/, such as test-backend-ops or test-quantize-fns.")
	}
	flags.StringVar(&b.options.Toolchain, "toolchain", request.Locked, "Whose compilers to use: locked for kiln's pinned ones, or system for those on PATH.")
	flags.BoolVar(&b.fromEnv, "from-env", false, "Read the variables of the scripts that kiln replaces, and print the flags that they stand for.")
	flags.BoolVar(&b.dryRun, "dry-run", false, "Print the commands of the build, and touch nothing.")
	addCcacheFlags(flags, &b.ccache)
	flags.BoolVar(&b.key, keyFlag, false, "")
	flags.Lookup(keyFlag).Hidden = true
	return cmd
}
