package engine

import (
	"cmp"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// Unsupported is a CMake option that cannot take effect when it is turned on.
type Unsupported struct {
	Option string
	// Reason follows the option's name in the error, and ends with the remedy.
	Reason string
	// Instead, if set, is the flag to add in place of the option. Reason then has no remedy.
	Instead string
	// Unless, if set, reports whether this build does have the option's effect.
	Unless func(*spec.Resolver) bool
}

// Check refuses a build that turns the option on.
func (u Unsupported) Check(r *spec.Resolver) {
	switch {
	case !r.TurnsOn(u.Option) || u.Unless != nil && u.Unless(r):
	case u.Instead != "":
		r.Problems.Addf("--cmake-args", "%s %s: %s", u.Option, u.Reason, r.Advise("add", u.Instead))
	default:
		r.Problems.Addf("--cmake-args", "%s %s", u.Option, u.Reason)
	}
}

// Downloads describes an option with which the build downloads a project. localCopy, if set, is the variable that names
// a directory to use instead.
func Downloads(option, project, localCopy string) Unsupported {
	reason := "downloads " + project + ", and kiln builds offline: drop it"
	if localCopy == "" {
		return Unsupported{Option: option, Reason: reason}
	}
	return Unsupported{
		Option: option,
		Reason: reason + ", or give your own copy with -D" + localCopy + "=DIR",
		Unless: func(r *spec.Resolver) bool {
			return slices.Contains(cmake.DefinedNames(r.CMakeArgs.List()), localCopy)
		},
	}
}

// Forwarded describes an option that an engine only passes on to the ggml in its own source, as the ggml option to.
// kiln builds ggml separately, so the option never arrives. flag, if set, is kiln's flag for the ggml option.
func Forwarded(option, to, flag string) Unsupported {
	return Unsupported{
		Option:  option,
		Reason:  "would not reach ggml, which kiln builds separately",
		Instead: cmp.Or(flag, "-D"+to+"=ON"),
		Unless:  func(r *spec.Resolver) bool { return r.EnablesInGGML(to) },
	}
}

// ForwardedBackends describes the engine's old names for some options of ggml. Each is prefix and one of the names.
func ForwardedBackends(prefix string, names ...string) []Unsupported {
	var options []Unsupported
	for _, name := range names {
		flag := ""
		if known := strings.ToLower(name); backend.Find(known) != nil {
			flag = "--backends " + known
		}
		options = append(options, Forwarded(prefix+name, "GGML_"+name, flag))
	}
	return options
}
