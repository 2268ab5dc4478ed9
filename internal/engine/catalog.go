package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/spec"
)

// Catalog lists the engines.
type Catalog []Engine

// Get returns the engine of that name, or nil.
func (c Catalog) Get(name string) Engine {
	return c.find(func(p *Project) bool { return p.Name == name })
}

// Titled returns the engine with that title, or nil.
func (c Catalog) Titled(title string) Engine {
	return c.find(func(p *Project) bool { return p.Title == title })
}

func (c Catalog) find(matches func(*Project) bool) Engine {
	for _, engine := range c {
		if matches(engine.Upstream()) {
			return engine
		}
	}
	return nil
}

// CMake returns the engine of that name if the engine is built as a tree, or nil.
func (c Catalog) CMake(name string) *CMake {
	recipe, _ := c.Get(name).(*CMake)
	return recipe
}

// Python returns the engine of that name if the engine is built as wheels, or nil.
func (c Catalog) Python(name string) *Python {
	recipe, _ := c.Get(name).(*Python)
	return recipe
}

// GGML returns ggml itself.
func (c Catalog) GGML() *CMake { return c.CMake(GGMLName) }

// OnGGML lists the engines that are built on ggml. A stack takes its ggml from the first.
func (c Catalog) OnGGML() []*CMake {
	var members []*CMake
	for _, engine := range c {
		recipe, isCMake := engine.(*CMake)
		if isCMake && recipe.OnGGML != nil {
			members = append(members, recipe)
		}
	}
	return members
}

// OwnerOf returns the engine whose programs are named like this program, or nil.
func (c Catalog) OwnerOf(program string) *CMake {
	startsName := func(prefix string) bool { return strings.HasPrefix(program, prefix) }
	for _, member := range c.OnGGML() {
		if slices.ContainsFunc(member.OnGGML.ProgramPrefixes, startsName) {
			return member
		}
	}
	return nil
}

// BuilderOf returns the engine that builds a program. engines names the engines of the build. A program whose name has
// no engine's prefix belongs to the first engine, or to ggml if there is no engine.
func (c Catalog) BuilderOf(program string, engines []string) *CMake {
	if len(engines) == 0 {
		return c.GGML()
	}
	if owner := c.OwnerOf(program); owner != nil {
		return owner
	}
	return c.CMake(engines[0])
}

// Recognize refuses a directory that is not the project's source. has reports whether the directory has a file.
func (c Catalog) Recognize(p *Project, has func(name string) bool) error {
	if p.IsInDir(has) {
		return nil
	}
	missing := p.missingMark(has)
	if missing == "" {
		return nil
	}
	for _, engine := range c {
		other := engine.Upstream()
		if other.Marks != nil && other.missingMark(has) == "" || other.Sparse != nil && other.IsInDir(has) {
			return fmt.Errorf("this is %s, not %s: use build-%s for it", other.Title, p.Title, other.Name)
		}
	}
	if !has(".") {
		return errors.New("there is no such directory: check its path")
	}
	return fmt.Errorf("this is not %s, as it has no %s: give the top directory of a checkout", p.Title, missing)
}

// ResolveSource checks the project's source flags, whose names start with prefix, and adds the source to the build.
func (c Catalog) ResolveSource(r *spec.Resolver, p *Project, prefix string) {
	r.ResolveSource(p.Source(prefix), func(has func(string) bool) error { return c.Recognize(p, has) })
}
