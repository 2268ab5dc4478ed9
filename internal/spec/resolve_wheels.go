package spec

import (
	"slices"

	"dagger/kiln/images"
)

// ResolvePythons resolves --python. several says that the command builds for more than one Python.
func (r *Resolver) ResolvePythons(several bool) {
	const all = "all"
	wanted := r.Wheels.Pythons
	if len(wanted) == 0 {
		wanted = []string{DefaultPython}
	}
	var known, chosen []string
	for _, python := range images.Pythons {
		known = append(known, python.Version)
		if slices.Contains(wanted, python.Version) || slices.Contains(wanted, all) {
			chosen = append(chosen, python.Version)
		}
	}
	for _, version := range wanted {
		if version != all {
			r.Problems.CheckOneOf("--python", version, known)
		}
	}
	if len(chosen) > 1 && !several {
		r.Problems.Addf("--python", "%s takes one Python: name one", r.Command)
	}
	r.Wheels.Pythons = chosen
}

// ResolveCompilerFlags checks CompilerOptions.
func (r *Resolver) ResolveCompilerFlags() {
	r.checkQuoting("--cflags", r.Wheels.CFlags)
	r.checkQuoting("--cxxflags", r.Wheels.CXXFlags)
	r.Wheels.CFlags = JoinWords(r.Wheels.CFlags.List())
	r.Wheels.CXXFlags = JoinWords(r.Wheels.CXXFlags.List())
}
