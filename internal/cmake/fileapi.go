package cmake

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/files"
)

// The types of target that make a file worth staging.
const (
	StaticLibrary = "STATIC_LIBRARY"
	SharedLibrary = "SHARED_LIBRARY"
	Plugin        = "MODULE_LIBRARY"
	Executable    = "EXECUTABLE"
)

// Framework ends the name of one of macOS's frameworks among a target's links.
const Framework = ".framework"

// Project is a configured build.
type Project struct {
	// Targets is sorted by name.
	Targets []*Target
	Cache   []CacheEntry
	// Unused names the variables of the command line that the project did not read.
	Unused []string
}

// CacheEntry is a variable of CMakeCache.txt.
type CacheEntry struct{ Name, Type, Value string }

// Target is a library or a program.
type Target struct {
	Name, Type string
	// File is the absolute path of what it builds.
	File string
	// Own is how the target itself is compiled and linked, and Usage how a library's user must be.
	Own, Usage Flags
}

// Flags are compile and link settings.
type Flags struct {
	Defines, Includes []string
	// Links is in link order, and holds absolute paths, -l options and frameworks.
	Links []string
}

// Target returns the target of that name, or nil.
func (p *Project) Target(name string) *Target {
	if i := slices.IndexFunc(p.Targets, func(t *Target) bool { return t.Name == name }); i >= 0 {
		return p.Targets[i]
	}
	return nil
}

// Value returns a cache variable, or the empty string.
func (p *Project) Value(name string) string {
	if i := slices.IndexFunc(p.Cache, func(e CacheEntry) bool { return e.Name == name }); i >= 0 {
		return p.Cache[i].Value
	}
	return ""
}

type reference struct{ JSONFile string }

type targetReply struct {
	Name, Type string
	Artifacts  []struct{ Path string }
	Link       struct {
		CommandFragments []struct{ Fragment, Role string }
	}
	CompileGroups []struct {
		Defines  []struct{ Define string }
		Includes []struct{ Path string }
	}
}

func readProject(reply, buildDir string) (*Project, error) {
	indexes, err := filepath.Glob(filepath.Join(reply, "index-*.json"))
	if err != nil || len(indexes) == 0 {
		return nil, fmt.Errorf("CMake wrote no File API reply in %s: use CMake 3.19 or later", reply)
	}
	index, err := files.ReadJSON[struct{ Reply map[string]reference }](slices.Max(indexes))
	if err != nil {
		return nil, err
	}
	cache, err := files.ReadJSON[struct{ Entries []CacheEntry }](filepath.Join(reply, index.Reply["cache-v2"].JSONFile))
	if err != nil {
		return nil, err
	}
	model, err := files.ReadJSON[struct {
		Configurations []struct{ Targets []reference }
	}](filepath.Join(reply, index.Reply["codemodel-v2"].JSONFile))
	if err != nil {
		return nil, err
	}

	project, usage := &Project{Cache: cache.Entries}, map[string]Flags{}
	for _, ref := range model.Configurations[0].Targets {
		raw, err := files.ReadJSON[targetReply](filepath.Join(reply, ref.JSONFile))
		if err != nil {
			return nil, err
		}
		flags, err := raw.flags(buildDir)
		if err != nil {
			return nil, fmt.Errorf("target %s: %w", raw.Name, err)
		}
		if library, isProbe := strings.CutPrefix(raw.Name, "kiln-probe-"); isProbe {
			usage[library] = flags
		} else if slices.Contains([]string{StaticLibrary, SharedLibrary, Plugin, Executable}, raw.Type) {
			file := absolute(buildDir, raw.Artifacts[0].Path)
			project.Targets = append(project.Targets, &Target{Name: raw.Name, Type: raw.Type, File: file, Own: flags})
		}
	}
	for _, target := range project.Targets {
		target.Usage = usage[target.Name]
	}
	slices.SortFunc(project.Targets, func(a, b *Target) int { return strings.Compare(a.Name, b.Name) })
	return project, nil
}

func (t targetReply) flags(buildDir string) (Flags, error) {
	var flags Flags
	for _, group := range t.CompileGroups {
		for _, define := range group.Defines {
			flags.Defines = append(flags.Defines, define.Define)
		}
		for _, include := range group.Includes {
			flags.Includes = append(flags.Includes, filepath.Clean(include.Path))
		}
	}
	for _, fragment := range t.Link.CommandFragments {
		if fragment.Role != "libraries" {
			continue
		}
		words, err := shellquote.Split(fragment.Fragment)
		if err != nil {
			return flags, err
		}
		for i, word := range words {
			switch {
			case i > 0 && words[i-1] == "-framework":
				flags.Links = append(flags.Links, word+Framework)
			case word == "-pthread":
				flags.Links = append(flags.Links, "-lpthread")
			case strings.HasPrefix(word, "-l"):
				flags.Links = append(flags.Links, word)
			case !strings.HasPrefix(word, "-"):
				flags.Links = append(flags.Links, absolute(buildDir, word))
			}
		}
	}
	return flags, nil
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
