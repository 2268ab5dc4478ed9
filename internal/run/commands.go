package run

import "dagger/kiln/internal/spec"

// The commands besides the builds of registry.Builds, registry.Toolchain and replay.Command.
var (
	InitCommand = spec.Command{
		Name:    "init",
		Summary: "Write a first project file, and a GitHub workflow that builds it",
		Example: `  kiln init --build whisper`,
		Options: spec.InitOptions,
	}
	ProjectCommand = spec.Command{
		Name:    "build",
		Summary: "Build the targets of a project file, on the commits of its lock",
		Example: `  kiln build -o out
  kiln build cuda windows --locked -o out`,
		Options: spec.ProjectOptions,
	}
	UpdateCommand = spec.Command{
		Name:    "update",
		Summary: "Update a project's lock to the latest commit of each ref",
		Example: `  kiln update
  kiln update whisper`,
		Options: spec.UpdateOptions,
	}
	TargetsCommand = spec.Command{
		Name:    "targets",
		Summary: "List the targets of a project file, each with its command and flags",
		Options: spec.TargetsOptions,
	}
	MatrixCommand = spec.Command{
		Name:    "matrix",
		Summary: "Print the CI jobs for some builds or packages, as JSON",
		Example: `  kiln matrix --file kiln.toml --shards "cuda: 16"`,
		Options: spec.MatrixOptions,
	}
	// Dagger would write the keywords package and import into every Go module that uses kiln.
	PackageCommand = spec.Command{
		Name: "package", DaggerName: "pack",
		Summary: "Write trees as reproducible archives or wheels, with SHA256SUMS",
		Example: `  kiln package out/* --name acme --version 1.2.0 -o dist
  kiln package out/linux --format wheel --name acme-libs --version 1.2.0 -o dist`,
		Options: spec.PackageOptions,
	}
	DiffCommand = spec.Command{
		Name:    "diff",
		Summary: "Compare two outputs, with what breaks a binding first",
		Example: `  kiln diff old/linux out/linux
  kiln diff acme-1.1.0-linux.tar.gz out/linux`,
		Options: spec.DiffOptions,
	}
	VerifyCommand = spec.Command{
		Name:    "verify",
		Summary: "Audit an output against its manifest, without running anything in it",
		Example: `  kiln verify out
  kiln verify out --run --toolchain system
  kiln verify dist/acme-1.2.0-windows.zip`,
		Options: spec.VerifyOptions,
	}
	RuntimeCommand = spec.Command{
		Name:    "runtime",
		Summary: "Put a tree's programs into a small container, ready to publish",
		Options: spec.RuntimeOptions,
	}
	VersionCommand = spec.Command{Name: "version", Summary: "Print kiln's version"}

	CacheCommand = spec.Command{
		Name:    "cache",
		Summary: "Show and prune the cache, and move compiled objects between machines",
		Example: `  kiln cache
  kiln cache prune --max-days 30
  kiln cache export -o saved
  kiln cache load --from saved`,
	}
	ShowCommand  = spec.Command{Name: "cache show", Summary: "Show what the cache holds"}
	PruneCommand = spec.Command{
		Name:    "cache prune",
		Summary: "Remove downloads, outdated toolchains and what killed builds left",
		Options: spec.PruneOptions,
	}
	ExportCommand = spec.Command{
		Name:    "cache export",
		Summary: "Write the compiled objects to a directory, for CI's cache or another machine",
		Options: spec.ExportOptions,
	}
	LoadCommand = spec.Command{
		Name:    "cache load",
		Summary: "Add the compiled objects of an export to the cache",
		Options: spec.LoadOptions,
	}
	KeyCommand = spec.Command{
		Name:    "cache key",
		Summary: "Print the key under which CI should keep a build's export",
		Example: `  kiln cache key --build "build-llama --cuda --gpu-archs 86"`,
		Options: spec.KeyOptions,
	}
)
