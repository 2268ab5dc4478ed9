// Package stack makes the commands for ggml and the engines that are built on it, alone or together.
package stack

import (
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/spec"
)

// Name is the command that builds several engines on one ggml.
const Name = "build-stack"

// command holds what differs between this package's commands.
type command struct {
	all engine.Catalog
	// alone is the command's only engine, which may be ggml. It is nil for a stack.
	alone *engine.CMake
}

// Alone returns the command that builds ggml, or one engine on the ggml in the engine's own source.
func Alone(self engine.Engine, all engine.Catalog) []engine.Command {
	recipe := all.CMake(self.Upstream().Name)
	ownOptions := spec.GGMLProgramsOptions
	if recipe.OnGGML != nil {
		ownOptions = slices.Concat(spec.ProgramsOptions, recipe.OnGGML.Flags)
	}
	name := "build-" + recipe.Name
	return []engine.Command{command{all: all, alone: recipe}.describe(spec.Command{
		Name:    name,
		Summary: "Build " + recipe.Title + " as a tree of libraries and headers",
		Example: fmt.Sprintf(`  kiln %[1]s -o out
  kiln %[1]s --cuda --gpu-archs 86,90 -o out
  kiln %[1]s --source ../%[2]s --shared -o out`, name, recipe.Title),
		Options: options(spec.SourceOptions(recipe.Source("")), ownOptions),
	})}
}

// Command returns the command that builds the engines together.
func Command(all engine.Catalog) engine.Command {
	var names, titles []string
	var sourceOptions []spec.Option
	ownOptions := slices.Clone(spec.ProgramsOptions)
	for _, member := range all.OnGGML() {
		names = append(names, member.Name)
		titles = append(titles, member.Title)
		sourceOptions = append(sourceOptions, spec.SourceOptions(member.Source(FlagPrefix(member)))...)
		ownOptions = append(ownOptions, member.OnGGML.Flags...)
	}
	return command{all: all}.describe(spec.Command{
		Name:    Name,
		Summary: "Build " + spec.InWords(titles) + " on one ggml",
		Example: `  kiln build-stack --cuda -o out
  kiln build-stack --engines llama,whisper --programs llama-server,whisper-cli -o out`,
		Options: options(slices.Concat(spec.StackOptions(names, titles[0]), sourceOptions), ownOptions),
	})
}

// FlagPrefix starts the names of an engine's source flags in a stack.
func FlagPrefix(member *engine.CMake) string { return member.OnGGML.Short + "-" }

func options(sourceOptions, ownOptions []spec.Option) []spec.Option {
	return engine.BuildOptions(
		sourceOptions, spec.ToolchainOptions, spec.TargetOptions, spec.CodeOptions, spec.CommonOptions, ownOptions,
		spec.ShardOptions)
}

func (c command) describe(shown spec.Command) engine.Command {
	return engine.Command{Command: shown, Resolve: c.resolve, ReadVariables: c.readVariables, Artifact: c.artifact}
}

func (c command) artifact(b spec.Build) artifact.Artifact {
	tree := artifact.Tree{
		Settings:     b.Settings,
		OwnLibraries: slices.Clone(c.all.GGML().LibraryPrefixes),
		Consumer: &artifact.Consumer{
			HidesSymbols:  b.Revision > 0 && b.HidesSymbols(),
			Sanitized:     len(b.Sanitize) > 0 || strings.Contains(strings.ToLower(string(b.CMakeArgs)), "sanitize"),
			SingleLibrary: b.SingleLibrary,
		},
	}
	for _, member := range c.all.OnGGML() {
		tree.OwnLibraries = append(tree.OwnLibraries, member.LibraryPrefixes...)
		if slices.Contains(b.Engines, member.Name) {
			tree.Consumer.Engines = append(tree.Consumer.Engines, artifact.Library{
				Name: member.Name, SymbolPrefix: member.OnGGML.Short + "_", CXXHeader: member.OnGGML.CXXHeader,
			})
		}
	}
	return tree
}
