package cmake

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/sys/files"
)

// The target types that produce a library or a program.
const (
	StaticLibrary = "STATIC_LIBRARY"
	SharedLibrary = "SHARED_LIBRARY"
	Plugin        = "MODULE_LIBRARY"
	Executable    = "EXECUTABLE"
)

// Framework is the suffix of a macOS framework in Flags.Links.
const Framework = ".framework"

// Project is a configured build.
type Project struct {
	// Targets is sorted by name.
	Targets []*Target
	Cache   []CacheEntry
	// Unused names the command-line variables that the project did not read.
	Unused []string
}

// CacheEntry is a variable of CMakeCache.txt.
type CacheEntry struct{ Name, Type, Value string }

// Target is a library or a program.
type Target struct {
	Name, Type string
	// File is the absolute path of the file that the target builds.
	File string
	// ImportLibrary is set for a DLL that programs can link. It is an absolute path.
	ImportLibrary string
	// IsGenerator says that the target is a program which only the build runs.
	IsGenerator bool
	// PublicHeaders has the absolute paths of the headers that upstream installs with the target.
	PublicHeaders []string
	// Own has the flags that the target itself is built with. Usage has the flags that users of a library need.
	Own, Usage Flags
}

// Linked returns the file that a library's users link.
func (t *Target) Linked() string { return cmp.Or(t.ImportLibrary, t.File) }

// Flags are compile and link settings.
type Flags struct {
	Defines, Includes []string
	// Links is in link order, and holds absolute paths, -l options and frameworks.
	Links []string
	// Sanitizers lists the -fsanitize options.
	Sanitizers []string
}

// Target returns the target with the given name, or nil.
func (p *Project) Target(name string) *Target {
	for _, target := range p.Targets {
		if target.Name == name {
			return target
		}
	}
	return nil
}

// Value returns the value of a cache variable, or the empty string.
func (p *Project) Value(name string) string {
	for _, entry := range p.Cache {
		if entry.Name == name {
			return entry.Value
		}
	}
	return ""
}

// plainVariable starts the name of the cache entry into which kiln.cmake copies a plain variable.
const plainVariable = "KILN_PLAIN_"

// Variable returns the value of one of Variables, or the empty string.
func (p *Project) Variable(name string) string {
	return cmp.Or(p.Value(plainVariable+name), p.Value(name))
}

// Variables lists by name the cache variables, and those plain variables of the top directory that kiln.cmake copies.
func (p *Project) Variables() []CacheEntry {
	var variables []CacheEntry
	for _, entry := range p.Cache {
		entry.Name = strings.TrimPrefix(entry.Name, plainVariable)
		variables = append(variables, entry)
	}
	slices.SortFunc(variables, func(a, b CacheEntry) int { return strings.Compare(a.Name, b.Name) })
	return variables
}

type reference struct{ JSONFile string }

type targetReply struct {
	Name, Type   string
	Dependencies []struct{ ID string }
	Artifacts    []struct{ Path string }
	Sources      []struct{ IsGenerated bool }
	Install      *struct{}
	Link         struct {
		CommandFragments []struct{ Fragment, Role string }
	}
	CompileGroups []struct {
		CompileCommandFragments []struct{ Fragment string }
		Defines                 []struct{ Define string }
		Includes                []struct{ Path string }
	}
}

// readProject reads the newest File API reply in the directory reply.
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

	project := &Project{Cache: cache.Entries}
	// kiln.cmake adds a probe program for each library. The probe's flags are the library's usage requirements.
	usage := map[string]Flags{}
	replies := map[string]targetReply{}
	for _, ref := range model.Configurations[0].Targets {
		raw, err := files.ReadJSON[targetReply](filepath.Join(reply, ref.JSONFile))
		if err != nil {
			return nil, err
		}
		flags, err := raw.flags(buildDir)
		if err != nil {
			return nil, fmt.Errorf("target %s: %w", raw.Name, err)
		}
		replies[raw.Name] = raw
		if library, isProbe := strings.CutPrefix(raw.Name, "kiln-probe-"); isProbe {
			usage[library] = flags
		} else if slices.Contains([]string{StaticLibrary, SharedLibrary, Plugin, Executable}, raw.Type) {
			project.Targets = append(project.Targets, raw.target(buildDir, flags))
		}
	}
	makesInputs := inputMakers(replies)
	for _, target := range project.Targets {
		target.Usage = usage[target.Name]
		target.IsGenerator = makesInputs[target.Name] && replies[target.Name].Install == nil
		headers := project.Value("KILN_PUBLIC_HEADERS_" + target.Name)
		if headers != "" {
			target.PublicHeaders = strings.Split(headers, ";")
		}
	}
	slices.SortFunc(project.Targets, func(a, b *Target) int { return strings.Compare(a.Name, b.Name) })
	return project, nil
}

// inputMakers names the targets that run to make a binary's sources, directly or through custom targets. A program that
// only a custom target needs, such as a test, is not one. Nor is one that another program is merely ordered after.
func inputMakers(targets map[string]targetReply) map[string]bool {
	const custom = "UTILITY"
	makers := map[string]bool{}
	var visit func(t targetReply)
	visit = func(t targetReply) {
		isOrderOnly := t.Type == Executable && !slices.Contains(t.Sources, struct{ IsGenerated bool }{true})
		for _, dependency := range t.Dependencies {
			name, _, _ := strings.Cut(dependency.ID, "::@")
			isCustom := targets[name].Type == custom
			if makers[name] || isOrderOnly && !isCustom {
				continue
			}
			makers[name] = true
			if isCustom {
				visit(targets[name])
			}
		}
	}
	for _, target := range targets {
		if target.Type != custom {
			visit(target)
		}
	}
	return makers
}

func (t targetReply) target(buildDir string, own Flags) *Target {
	target := &Target{Name: t.Name, Type: t.Type, File: absolute(buildDir, t.Artifacts[0].Path), Own: own}
	for _, artifact := range t.Artifacts {
		if t.Type == SharedLibrary && filepath.Ext(artifact.Path) == ".lib" {
			target.ImportLibrary = absolute(buildDir, artifact.Path)
		}
	}
	return target
}

var sanitizer = regexp.MustCompile(`-fsanitize=[\w,-]+`)

func (t targetReply) flags(buildDir string) (Flags, error) {
	var flags Flags
	for _, group := range t.CompileGroups {
		for _, fragment := range group.CompileCommandFragments {
			flags.Sanitizers = append(flags.Sanitizers, sanitizer.FindAllString(fragment.Fragment, -1)...)
		}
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
