package spec

import (
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
)

// This file has the rows of the option table for a user's binding.

// BindingOptions describe a binding. engine is the name under which the steps see its source.
func BindingOptions(engine string) []Option {
	return []Option{
		{
			Name: "source", Help: "The directory with your pyproject.toml, or your package.json and CMakeLists.txt.",
			Field:  func(b *Build) any { return &b.Source(engine).Dir },
			Ignore: source.Ignored, Input: engine, Unrecorded: true, Required: true,
		},
		bindingTree,
		onePython.withHelp("Build wheels for these versions of Python: "+pythonVersions()+", or all.",
			DefaultPython+", if the source has a pyproject.toml"),
		nodeOptions[0], nodeOptions[1],
		{
			Name: "package-name", Help: "The package's name for pip or npm.", Default: "the source's own",
			Field:  func(b *Build) any { return &b.Wheels.PackageName },
			Record: func(r *manifest.Request) any { return &r.Wheels.PackageName },
		},
		{
			Name: "package-version", Help: "The package's version.", Default: "the source's own",
			Field:  func(b *Build) any { return &b.PackageVersion },
			Record: func(r *manifest.Request) any { return &r.Wheels.Version },
		},
		macOSSDK.withHelp("Your copy of Apple's MacOSX.sdk, for a static tree that was built with it.", ""),
		keepWork,
	}
}

var bindingTree = Option{
	Name: TreeInput, Help: "The tree to link, which also chooses the platform and the toolchain.",
	Field: func(b *Build) any { return &b.Tree }, Unrecorded: true, Required: true,
}

// engineTree is bindingTree for reproduce, whose --tree is the output.
var engineTree = Option{
	Name: "engine-tree", Help: "The tree, if the original is a binding.",
	Field: bindingTree.Field, Input: TreeInput, Unrecorded: true,
}

var nodeOptions = []Option{
	{
		Name: "node", Help: "Build npm packages of a Node-API addon.",
		Field: func(b *Build) any { return &b.Wheels.Node },
	},
	{
		Name:    "npm-platforms",
		Help:    "The other platforms that you publish, such as darwin-arm64, from which the parent package chooses.",
		Field:   func(b *Build) any { return &b.Wheels.NPMPlatforms },
		AnyCase: true,
	},
}
