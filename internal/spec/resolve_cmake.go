package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
)

const cmakeArgsFlag = "--cmake-args"

var (
	compilerVariable = regexp.MustCompile(`^CMAKE_(C|CXX|CUDA|HIP)_COMPILER$`)
	// diagnostic matches the options of CMake that only change what CMake prints.
	diagnostic = regexp.MustCompile(`^(-W[a-z=-]+|--(log-|debug-|trace|warn-)[\w=,-]*)$`)
)

// ResolveCMakeArgs checks --cmake-args. Call it once the toolchain is chosen.
func (r *Resolver) ResolveCMakeArgs() {
	r.checkQuoting(cmakeArgsFlag, r.CMakeArgs)
	words := r.CMakeArgs.List()
	var args []string
	for i := 0; i < len(words); i++ {
		arg := words[i]
		if arg == "-D" && i+1 < len(words) {
			i++
			arg += words[i]
		}
		args = append(args, arg)
		r.checkCMakeArg(arg)
	}
	r.CMakeArgs = JoinWords(args)
	r.checkMSVCRuntime()
}

func (r *Resolver) checkCMakeArg(arg string) {
	definition, isDefinition := cmake.ParseDefinition(arg)
	if !isDefinition {
		if !diagnostic.MatchString(arg) {
			r.Problems.Addf(cmakeArgsFlag, "%q is not of the form -DNAME=VALUE: "+
				"quote a value that has spaces, as in \"-DCMAKE_C_FLAGS='-g -O2'\"", arg)
		}
		return
	}
	name := definition.Name
	ownFlag := r.flagThatSets(name, r.Options)
	compiler := compilerVariable.FindStringSubmatch(name)
	switch {
	case strings.Contains(arg, "GGML_MAX_NAME"):
		r.Problems.Addf(cmakeArgsFlag,
			"kiln fixes GGML_MAX_NAME in ggml.h, at the length that the engines need: drop it")
	case ownFlag != "":
		r.Problems.Addf(cmakeArgsFlag, "kiln sets %s itself: %s", name, r.Advise("use", ownFlag))
	case r.flagThatSets(name, Table) != "":
		r.Problems.Addf(cmakeArgsFlag, "kiln reserves %s, and %s has no flag for it: drop it", name, r.Command)
	case name == "MKL_ROOT" && r.Tools.SYCL:
		r.Tools.MKLPath = definition.Value
		r.Problems.CheckAbsolute(cmakeArgsFlag, definition.Value)
	case compiler != nil && r.Tools.Pinned():
		r.Problems.Addf(cmakeArgsFlag, "a locked toolchain brings its own %s: drop it%s", name, r.OrSystemToolchain())
	case compiler != nil:
		if r.Tools.Compilers == nil {
			r.Tools.Compilers = map[string]string{}
		}
		r.Tools.Compilers[compiler[1]] = definition.Value
	}
}

// flagThatSets returns the flag among options that controls a CMake variable, or "".
func (r *Resolver) flagThatSets(variable string, options []Option) string {
	variable = cmp.Or(r.Aliases[variable], variable)
	for _, option := range options {
		if value, sets := option.Sets[variable]; sets {
			return strings.TrimSpace(option.Flag() + " " + value)
		}
	}
	return ""
}

// CMakeValue returns the last value that --cmake-args gives to a variable, or "".
func (b *Build) CMakeValue(variable string) string {
	value := ""
	for _, arg := range b.CMakeArgs.List() {
		definition, isDefinition := cmake.ParseDefinition(arg)
		if isDefinition && definition.Name == variable {
			value = definition.Value
		}
	}
	return value
}

// TurnsOn reports whether --cmake-args turns an option on.
func (b *Build) TurnsOn(option string) bool { return cmake.IsTrue(b.CMakeValue(option)) }

// EnablesInGGML reports whether a flag or --cmake-args turns on one of ggml's options for a backend, a sanitizer or
// the builder's CPU.
func (b *Build) EnablesInGGML(option string) bool {
	isOption := func(enabled *backend.Backend) bool { return enabled.Option == option }
	isSanitizer := func(name string) bool { return option == "GGML_SANITIZE_"+strings.ToUpper(name) }
	return b.TurnsOn(option) || slices.ContainsFunc(b.EnabledBackends(), isOption) ||
		slices.ContainsFunc(b.Sanitize, isSanitizer) || option == "GGML_NATIVE" && b.CPU == platform.Native
}
