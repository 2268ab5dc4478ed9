package tree

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/platform"
)

// Selection is what a part takes from one configured project.
type Selection struct {
	recipe         *engine.CMake
	platform       *platform.Platform
	project        *cmake.Project
	shared         bool
	privateHeaders bool
	// suffix ends the file names of the shared libraries.
	suffix string
	// ggml is the part that the project was built on. It is empty for an engine that is not built on ggml.
	ggml Part
	// promised pairs the recipe's libraries with their targets. libraries also has the libraries that those link.
	promised          []promise
	libraries         []*cmake.Target
	programs, plugins []*cmake.Target
}

type promise struct {
	engine.Library
	target *cmake.Target
}

// Select finds the recipe's libraries and the programs in a project, with the project's libraries that they need.
func Select(r *engine.CMake, settings spec.Settings, project *cmake.Project, ggml Part) (*Selection, error) {
	s := &Selection{recipe: r, platform: settings.Platform(), project: project, shared: settings.Shared, ggml: ggml}
	s.privateHeaders = settings.PrivateHeaders
	if settings.LibSuffix != "" {
		s.suffix = "-" + settings.LibSuffix
	}
	for _, library := range r.Libraries(settings) {
		target := cmp.Or(project.Target(library.Name), project.Target(library.Target))
		if target == nil && library.Optional {
			continue
		}
		if target == nil || target.Type == cmake.Executable {
			made := strings.Join(s.names(cmake.StaticLibrary, cmake.SharedLibrary), ", ")
			return nil, fmt.Errorf("%s made no library %s; it has %s. "+
				"Use a version that has it, such as %s, and check --cmake-args", r.Title, library.Name, made, r.Ref)
		}
		linked := s.linkNames(slices.Concat(target.Own.Links, target.Usage.Links))
		isLinked := func(name string) bool { return slices.Contains(linked, name) }
		need := library.Needs
		if need.AnyOf != nil && !slices.ContainsFunc(need.AnyOf, isLinked) {
			return nil, fmt.Errorf("%s would be built without lib%s: %s", library.Name, need.AnyOf[0], need.Remedy)
		}
		s.promised = append(s.promised, promise{library, target})
		s.add(target)
	}
	for _, name := range s.programNames(settings) {
		i := slices.IndexFunc(project.Targets, func(t *cmake.Target) bool {
			isNamed := t.Name == name || filepath.Base(t.File) == name+s.platform.OS.ProgramSuffix
			return t.Type == cmake.Executable && isNamed
		})
		if i < 0 {
			return nil, r.UnknownProgram(name, s.names(cmake.Executable))
		}
		if !slices.Contains(s.programs, project.Targets[i]) {
			s.programs = append(s.programs, project.Targets[i])
		}
		s.addLoadedBy(project.Targets[i])
	}
	// Nothing links ggml's plugins. They are built because the ggml target depends on them.
	for _, target := range project.Targets {
		if r.IsGGML() && target.Type == cmake.Plugin {
			s.plugins = append(s.plugins, target)
		}
	}
	return s, nil
}

func (s *Selection) programNames(settings spec.Settings) []string {
	names := settings.NamedPrograms()
	if !settings.HasAllPrograms() {
		return names
	}
	for _, target := range s.project.Targets {
		if target.Type == cmake.Executable && !target.IsGenerator {
			names = append(names, target.Name)
		}
	}
	return names
}

// Targets names what to compile. CMake also builds what these targets link.
func (s *Selection) Targets() []string {
	var names []string
	for _, promised := range s.promised {
		names = append(names, promised.target.Name)
	}
	for _, program := range s.programs {
		names = append(names, program.Name)
	}
	return names
}

func (s *Selection) add(target *cmake.Target) {
	if target == nil || slices.Contains(s.libraries, target) {
		return
	}
	s.libraries = append(s.libraries, target)
	for _, name := range s.linkNames(target.Usage.Links) {
		s.add(s.library(name))
	}
	s.addLoadedBy(target)
}

// addLoadedBy adds the shared libraries that target links. The static libraries are already inside the target.
func (s *Selection) addLoadedBy(target *cmake.Target) {
	for _, name := range s.linkNames(target.Own.Links) {
		if library := s.library(name); library != nil && library.Type == cmake.SharedLibrary {
			s.add(library)
		}
	}
}

// library returns the project's library that -l<name> would link, or nil.
func (s *Selection) library(name string) *cmake.Target {
	for _, target := range s.project.Targets {
		if target.Type != cmake.Executable && s.linkName(target.File) == name {
			return target
		}
	}
	return nil
}

func (s *Selection) names(types ...string) []string {
	var names []string
	for _, target := range s.project.Targets {
		if slices.Contains(types, target.Type) {
			names = append(names, target.Name)
		}
	}
	return names
}

func (s *Selection) describe(target *cmake.Target) Library {
	library := Library{
		Name: s.linkName(target.File), File: filepath.Base(target.Linked()),
		Shared: target.Type == cmake.SharedLibrary, Defines: target.Usage.Defines,
	}
	if target.ImportLibrary != "" {
		library.DLL = filepath.Base(target.File)
	}
	if i := slices.IndexFunc(s.promised, func(p promise) bool { return p.target == target }); i >= 0 {
		library.CompileFlags = s.promised[i].CompileFlags
		library.LinkFlags = s.promised[i].LinkFlags
	}
	// A program must link a sanitizer's runtime itself, even if only a shared library uses the runtime.
	library.LinkFlags = keepLast(slices.Concat(library.LinkFlags, target.Own.Sanitizers, target.Usage.Sanitizers))
	for _, name := range s.linkNames(target.Usage.Links) {
		own := s.library(name)
		if own != nil && own.Type == cmake.SharedLibrary {
			// The linker resolves every symbol of a shared library, and a machine without a driver has no libcuda.so.1.
			// A consumer must therefore name the CUDA libraries, to link the stub.
			cuda := slices.DeleteFunc(s.linkNames(own.Own.Links), func(name string) bool { return !isCUDA(name) })
			library.System = append(library.System, cuda...)
		}
		isGGML := slices.ContainsFunc(s.ggml.Libraries, func(l Library) bool { return l.Name == name })
		switch {
		case own == nil && !isGGML:
			library.System = append(library.System, name)
		case name != library.Name:
			library.Links = append(library.Links, name)
		}
	}
	if !library.Shared {
		// g++ adds these libraries by itself, but a C compiler, cgo and rustc do not.
		library.CXXLibrary = s.platform.OS.CXXLibrary
		library.OwnCXXLibrary = s.platform.OS.OwnCXXLibrary
		library.System = append(library.System, library.CXXLibrary, "m")
	}
	library.System = keepLast(library.System)
	for _, name := range append([]string{library.Name}, library.Links...) {
		library.FileNames = append(library.FileNames, s.fileName(name))
	}
	if library.DLL != "" {
		// A DLL's users need none of the system's libraries for it, and MSVC would not know their names.
		library.System = nil
	}
	return library
}

// fileName returns what follows -l for one of the tree's libraries.
func (s *Selection) fileName(name string) string {
	if own := s.library(name); own != nil {
		return linkName(own.File)
	}
	i := slices.IndexFunc(s.ggml.Libraries, func(l Library) bool { return l.Name == name })
	return s.ggml.Libraries[i].FileNames[0]
}
