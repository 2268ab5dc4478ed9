package spec

import (
	"slices"
	"strings"

	"dagger/kiln/internal/input/source"
)

// This file has the rows of the option table whose values are in a Run, by command.

const outputName = "output"

// These rows are in several groups.
var (
	output = Option{
		Name: outputName, Short: "o",
		RunField:        func(r *Run) any { return &r.Output },
		Sets:            variables("CMAKE_INSTALL_PREFIX"),
		CommandLineOnly: true,
	}
	force = Option{
		Name:            "force",
		Help:            "Replace an earlier output even if its files have been edited.",
		RunField:        func(r *Run) any { return &r.Force },
		CommandLineOnly: true,
	}
	keepWork = Option{
		Name: "keep-work",
		Help: "Keep the build directories, with a compile_commands.json that names your own source files, " +
			"and show every compiler warning in full.",
		RunField:        func(r *Run) any { return &r.KeepWork },
		CommandLineOnly: true,
	}
	timings = Option{
		Name:     "timings",
		Help:     "After the summary, show the time of each step and the slowest files.",
		RunField: func(r *Run) any { return &r.Timings },
	}
	jobCount = Option{
		Name: "jobs", Short: "j",
		Help:     "How many compilers run at once.",
		Default:  "as many as fit the cores and the free memory",
		RunField: func(r *Run) any { return &r.Jobs },
	}
	projectFile = Option{
		Name: "file", Short: "f",
		Help:    "The path of the project file, which under Dagger starts at --project.",
		Default: DefaultProjectFile, DaggerDefault: DefaultProjectFile,
		RunField: func(r *Run) any { return &r.Project.File },
	}
	built = Option{
		Name: "built",
		Help: "A directory with the outputs of targets that were built elsewhere, each under its name. " +
			"Those targets are not built again, and their bindings and packages are made from these outputs.",
		RunField: func(r *Run) any { return &r.Project.Built },
	}
	tree = Option{
		Name: "tree", Argument: "DIR|PACKAGE", Required: true,
		Help:     "The output of a build.",
		RunField: func(r *Run) any { return &r.Tree },
	}
)

// OutputOptions are the first options of every build command.
var OutputOptions = []Option{
	output.withHelp("The directory to write. It must be new, empty or an earlier output, "+
		"and is replaced atomically.", ""),
	force,
}

// RunOptions describe one run, and not its output. A project file cannot set them.
var RunOptions = slices.Concat([]Option{force, jobCount, timings, keepWork}, ShardOptions)

// The files of a new project.
const (
	DefaultProjectFile = "kiln.toml"
	WorkflowFile       = ".github/workflows/kiln.yml"
)

// ProjectDir is the name of the option through which a Dagger function sees the user's working directory.
const ProjectDir = "project"

// projectDir is not Required, because Dagger's own error would not say what to pass.
func projectDir(help string, ignore ...string) Option {
	return Option{
		Name: ProjectDir, Help: help + " Usually --project .", Ignore: ignore, DaggerOnly: true,
		RunField: func(r *Run) any { return &r.Project.Dir },
	}
}

// ignoredAnywhere leaves out the patterns for the top of a source, which a project's directory is not.
func ignoredAnywhere() []string {
	isForTop := func(pattern string) bool { return !strings.HasPrefix(pattern, "**/") }
	return slices.DeleteFunc(slices.Clone(source.Ignored), isForTop)
}

// ProjectOptions are the options of the command that builds a project's targets.
var ProjectOptions = slices.Concat([]Option{
	projectDir("The directory with the project file and everything that the file names.", ignoredAnywhere()...),
	{
		Name: "targets", Argument: "[TARGET...]",
		Help: "The targets to build.", Default: "all",
		RunField: func(r *Run) any { return &r.Project.Targets },
	},
	output.withHelp("The directory in which each target gets a directory of its name.", ""),
	projectFile,
	{
		Name:     "locked",
		Help:     "Fail if the lock is missing or out of date, instead of writing the lock.",
		RunField: func(r *Run) any { return &r.Project.Locked },
	},
	built,
}, RunOptions)

// ShellOptions take a toolchain from a project.
var ShellOptions = []Option{
	{
		Name: "target", Help: "A project's target, whose toolchain to use and whose tree to find.",
		RunField: func(r *Run) any { return &r.Project.Target },
	},
	ProjectOptions[0].withHelp("With --target, the project's directory. The target is built first.", ""),
	projectFile,
	{
		Name: built.Name, RunField: built.RunField, CommandLineOnly: true,
		Help: "With --target, the directory in which the targets were built.", Default: DefaultBuilt,
	},
}

// DefaultBuilt is where a toolchain looks for a target's tree.
const DefaultBuilt = "out"

// InitOptions describe a new project.
var InitOptions = []Option{
	projectDir("The directory that will get the files, so that none of its own is replaced.",
		"**", "!"+DefaultProjectFile, "!"+WorkflowFile),
	{
		Name: "build", Help: "What to build: a command's name after build-.", Default: "llama", DaggerDefault: "llama",
		RunField: func(r *Run) any { return &r.Init.Build },
	},
	{
		Name: "kiln-repo", Help: "kiln's repository on GitHub, as OWNER/kiln, for the workflow.",
		Default:  "the one that released this program",
		RunField: func(r *Run) any { return &r.Init.Repository },
	},
}

// UpdateOptions choose the refs to look up.
var UpdateOptions = []Option{
	projectDir("The directory with the project file.", "**", "!**/*.toml", "!**/*.lock"),
	{
		Name: "engines", Argument: "[ENGINE...]", Help: "The engines whose refs to look up.", Default: "all",
		RunField: func(r *Run) any { return &r.Project.Engines },
	},
	projectFile,
	{
		Name: "missing", Help: "Look up only the refs that the lock lacks.",
		RunField: func(r *Run) any { return &r.Project.Missing },
	},
}

// TargetsOptions name a project file.
var TargetsOptions = []Option{projectDir("The directory with the project file.", "**", "!**/*.toml"), projectFile}

// MatrixOptions are the inputs of the reusable workflows.
var MatrixOptions = []Option{
	TargetsOptions[0],
	{
		Name: projectFile.Name, Short: projectFile.Short, RunField: projectFile.RunField,
		Help: "The path of a project file whose targets to build, which under Dagger starts at --project.",
	},
	{
		Name: "targets", Help: "The builds, instead of a project file: one on each line, as NAME: build-ENGINE FLAGS.",
		RunField: func(r *Run) any { return &r.Matrix.Targets },
	},
	{
		Name: "shards", Help: "The targets to spread over several machines: one on each line, as NAME: COUNT.",
		RunField: func(r *Run) any { return &r.Matrix.Shards },
	},
	{
		Name: "estimates", Help: "A directory with the " + EstimateFile + " of each such target, as NAME.json.",
		RunField: func(r *Run) any { return &r.Matrix.Estimates },
	},
	{
		Name: "packages", Help: "The packages, instead of builds: one on each line, as TARGET or as TARGET: FLAGS.",
		RunField: func(r *Run) any { return &r.Matrix.Packages },
	},
	{
		Name: "name", Help: "The name of the packages whose flags give none.",
		RunField: func(r *Run) any { return &r.Matrix.Name },
	},
	{
		Name: "tag", Help: "The release's tag. Without a leading v, it is the version of the packages that give none.",
		RunField: func(r *Run) any { return &r.Matrix.Tag },
	},
}

// PackageOptions describe the packages of some trees.
var PackageOptions = []Option{
	{
		Name: "tree", Argument: "TREE...", Required: true,
		Help:     "The outputs of builds. Pack a release in one call, so that SHA256SUMS lists all of its packages.",
		RunField: func(r *Run) any { return &r.Trees },
	},
	output.withHelp("The directory to write to. Its other files stay.", ""),
	force.withHelp("Replace a package that has the same name and other content, and allow two commits of one ref.", ""),
	{
		Name: "format", Help: "tar.gz, zip or wheel.", Default: "zip for Windows, otherwise tar.gz",
		RunField: func(r *Run) any { return &r.Package.Format },
	},
	{
		Name:     "runtime-only",
		Help:     "Leave out the headers, the static libraries and the packages for linking. The licences stay.",
		RunField: func(r *Run) any { return &r.Package.RuntimeOnly },
	},
	{
		Name: "name", Help: "The start of the file's name.", Default: "the engine's name",
		RunField: func(r *Run) any { return &r.Package.Name },
	},
	{
		Name: "version", Help: "The package's version.", Default: "the engine's tag or commit",
		RunField: func(r *Run) any { return &r.Package.Version },
	},
	{
		Name: "label", Help: "The end of an archive's name, or of a wheel's project name.",
		Default:  "the target's description, or none",
		RunField: func(r *Run) any { return &r.Package.Label },
	},
	{
		Name: "summary", Help: "A wheel's description, in one line.", Default: "the engine and the target",
		RunField: func(r *Run) any { return &r.Package.Summary },
	},
	{
		Name: "license", Help: "The name of a wheel's licence, such as MIT. The wheel has the texts anyway.",
		RunField: func(r *Run) any { return &r.Package.License },
	},
	{
		Name: "url", Help: "The home page of a wheel's project.",
		RunField: func(r *Run) any { return &r.Package.URL },
	},
	{
		Name: "private-index", Help: "Write a wheel even if PyPI would refuse its tag, version or size.",
		RunField: func(r *Run) any { return &r.Package.PrivateIndex },
	},
}

// DiffOptions name two outputs.
var DiffOptions = []Option{
	{Name: "before", Argument: "OLD", Required: true, Help: "The earlier output.", RunField: tree.RunField},
	{
		Name: "after", Argument: "NEW", Required: true, Help: "The later output.",
		RunField: func(r *Run) any { return &r.OtherTree },
	},
}

// VerifyOptions describe an audit.
var VerifyOptions = []Option{
	tree,
	{
		Name: "json", Parameter: "asJSON", Help: "Print the report as JSON.",
		RunField: func(r *Run) any { return &r.Verify.JSON },
	},
	{
		Name: "run",
		Help: "Also link a program to the output, and run the program. " +
			"This runs the output's code and CMake files, so use it only on an output that you trust.",
		RunField: func(r *Run) any { return &r.Verify.Run },
	},
	{
		Name: "toolchain",
		Help: "Which compilers link that program: locked for kiln's pinned compilers, " +
			"or system for the compilers on PATH.",
		Default: Locked, CommandLineOnly: true,
		RunField: func(r *Run) any { return &r.Verify.Toolchain },
	},
}

// RuntimeOptions name the tree of a runtime image.
var RuntimeOptions = []Option{
	tree.withHelp("The output of a build with --programs and, for CUDA, with --cuda-runtime bundle.", ""),
}

var cacheLimits = []Option{
	{
		Name: "max-size", Help: "Keep only the most recently used compiled objects, up to this size, such as 2GB.",
		RunField: func(r *Run) any { return &r.Cache.MaxSize },
	},
	{
		Name: "max-days", Help: "Keep only the compiled objects that a build has used within this many days.",
		RunField: func(r *Run) any { return &r.Cache.MaxDays },
	},
}

// The options of the cache's commands.
var (
	PruneOptions = slices.Concat(cacheLimits, []Option{
		{Name: "all", Help: "Empty the cache.", RunField: func(r *Run) any { return &r.Cache.All }},
	})
	ExportOptions = slices.Concat([]Option{
		output.withHelp("The directory to write to. An earlier export in it is replaced, and other files stay.", ""),
	}, cacheLimits)
	LoadOptions = []Option{{
		Name: "from", Required: true,
		Help: "The directory that export or a shard wrote, or a directory of such directories. " +
			"An empty directory, as on CI's first run, adds nothing.",
		RunField: func(r *Run) any { return &r.Cache.From },
	}}
	KeyOptions = []Option{{
		Name: "build", Required: true,
		Help:     "The build's command and flags, as one string with a shell's quoting. Its sources are not read.",
		RunField: func(r *Run) any { return &r.Cache.Build },
	}}
)

// OnlySource takes the place of an engine's name in reproduce's --source, which is for whichever engine was built.
const OnlySource = "source"

// ReproduceOptions name a manifest, and supply what it cannot hold. stacked describes the engines of a stack.
func ReproduceOptions(stacked []Upstream) []Option {
	again := func(u Upstream, help string) Option { return SourceOptions(u)[0].withHelp(help, "") }
	options := []Option{
		{
			Name: "manifest", Argument: "DIR|PACKAGE|MANIFEST",
			Help:     "The share/kiln/manifest.json of an output, whose hashes then stand for the output's files.",
			RunField: func(r *Run) any { return &r.Reproduce.Manifest },
		},
		{
			Name: tree.Name, RunField: tree.RunField, DaggerOnly: true,
			Help: "The output itself, in place of --manifest, so that its files are compared too.",
		},
		{
			Name:     "yes",
			Help:     "Trust the manifest: fetch, install and pass on what it names, which can run any code.",
			RunField: func(r *Run) any { return &r.Reproduce.Yes },
		},
		{
			Name:     "no-cache",
			Help:     "Compile every file again, and trust no cached object or step.",
			RunField: func(r *Run) any { return &r.Ccache.Recompile },
		},
		output.withHelp("A directory in which to keep the rebuild.", ""),
		force,
		again(Upstream{Engine: OnlySource}, "The source directory, if the original was built from a directory."),
		patchOption(Upstream{Engine: OnlySource}, "The patches, if the original was built with --patch."),
	}
	for _, u := range stacked {
		options = append(options,
			again(u, "The source directory of "+u.Title+", if the original stack had one."),
			patchOption(u, "The patches for "+u.Title+", if the original stack had any."))
	}
	return append(options,
		macOSSDK.withHelp("Apple's SDK, if the original was built with --macos-sdk.", ""),
		webUI.withHelp("The web UI's directory, if the original was built with --web-ui.", ""),
		wheel.withHelp("The wheel, if the original libtorch was taken from a wheel.", ""),
		wheelhouse.withHelp("The directory of wheels, if the original was built with --wheelhouse.", ""),
		engineTree,
		rocmPath,
		mpi.withHelp("The builder's directory with Open MPI, if the original was built with --mpi.", ""),
		jobCount,
	)
}
