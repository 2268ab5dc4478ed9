package stack

import (
	"regexp"
	"slices"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

func (c command) resolve(r *spec.Resolver) {
	r.Revision = spec.TreeRevision
	r.ResolveTarget()
	if c.alone == nil {
		c.resolveStack(r)
	} else {
		c.resolveAlone(r)
	}
	for _, member := range c.all.OnGGML() {
		if !slices.Contains(r.Engines, member.Name) {
			dropFlags(r, member)
		}
	}
	r.ResolveCMakeArgs()
	r.ResolveCode()
	for _, name := range r.Engines {
		if resolve := c.all.CMake(name).OnGGML.Resolve; resolve != nil {
			resolve(r)
		}
	}
	c.resolvePrograms(r)
	c.checkCMakeOptions(r)
	c.checkSingleLibrary(r)
	checkLibSuffix(r)
	r.ResolveShard()
	r.ResolveCommits(c.engineNamed)
}

func (c command) resolveAlone(r *spec.Resolver) {
	r.Engines = nil
	if c.alone.OnGGML != nil {
		r.Engines = []string{c.alone.Name}
		r.OwnGGML = c.alone.OnGGML.ReadsGGMLSource
	}
	c.all.ResolveSource(r, &c.alone.Project, "")
}

func (c command) resolveStack(r *spec.Resolver) {
	wanted := c.wantedEngines(r)
	r.Engines = nil
	for i, member := range c.all.OnGGML() {
		isBuilt := len(wanted) == 0 || slices.Contains(wanted, member.Name)
		if isBuilt {
			r.Engines = append(r.Engines, member.Name)
		}
		// The first engine provides ggml even when that engine is not built.
		if isBuilt || i == 0 {
			c.all.ResolveSource(r, &member.Project, FlagPrefix(member))
			continue
		}
		refuseGiven(r, member, spec.SourceOptions(member.Source(FlagPrefix(member))))
	}
}

// wantedEngines checks --engines.
func (c command) wantedEngines(r *spec.Resolver) []string {
	var known []string
	wanted := slices.Clone(r.Engines)
	for _, member := range c.all.OnGGML() {
		known = append(known, member.Name)
	}
	for i, name := range wanted {
		wanted[i] = c.engineNamed(name)
		r.Problems.CheckOneOf("--engines", wanted[i], known)
	}
	return wanted
}

// engineNamed turns an engine's short name or its title into its name, and leaves any other text as it is.
func (c command) engineNamed(text string) string {
	for _, member := range c.all.OnGGML() {
		if text == member.OnGGML.Short || text == member.Title {
			return member.Name
		}
	}
	return text
}

// dropFlags refuses the flags of an engine that is not built, and keeps other messages from recommending those flags.
func dropFlags(r *spec.Resolver, member *engine.CMake) {
	refuseGiven(r, member, member.OnGGML.Flags)
	r.Options = slices.DeleteFunc(slices.Clone(r.Options), func(option spec.Option) bool {
		return slices.ContainsFunc(member.OnGGML.Flags, func(own spec.Option) bool { return own.Name == option.Name })
	})
}

func refuseGiven(r *spec.Resolver, member *engine.CMake, options []spec.Option) {
	for _, option := range options {
		if option.IsSet(&r.Build) {
			refuse(r, member, option.Flag())
		}
	}
}

func refuse(r *spec.Resolver, member *engine.CMake, flag string) {
	r.Problems.Addf(flag, "this is for %s, which is not being built: drop it, or use %s with %s among the --engines",
		member.Title, Name, member.Name)
}

var programName = regexp.MustCompile(`^\w[\w.+-]*$`)

func (c command) resolvePrograms(r *spec.Resolver) {
	slices.Sort(r.Programs)
	for _, program := range r.Programs {
		owner := c.all.OwnerOf(program)
		switch {
		case !programName.MatchString(program):
			r.Problems.Addf("--programs", "%q is not a program's name: give names such as llama-cli", program)
		case owner != nil && !slices.Contains(r.Engines, owner.Name):
			refuse(r, owner, "--programs "+program)
		}
		option := c.all.BuilderOf(program, r.Engines).ProgramOptions[program]
		switch {
		case option == "" || r.TurnsOn(option):
		case option == backend.RPC.Option:
			r.AddBackend(backend.RPC)
		default:
			r.Problems.Addf("--programs", "%s exists only with %s: add --cmake-args -D%[2]s=ON, "+
				"and --toolchain system if that option needs a system library", program, option)
		}
	}
}
