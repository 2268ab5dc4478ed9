package request

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/wheel"
)

// The commands that build wheels, or from one.
const (
	SGLang   = "build-sglang"
	PyTorch  = "build-pytorch"
	Libtorch = "build-libtorch"
)

// DefaultPython is the default of --python.
const DefaultPython = "3.12"

// BuildsWheels reports whether a command is one of those.
func BuildsWheels(command string) bool {
	return command == SGLang || command == PyTorch || command == Libtorch
}

func (r *Request) readWheels(o Options, p *Problems) {
	r.Wheels = &recipe.Wheels{Revision: recipe.WheelsRevision}
	if given := o.Sources[stage.GivenWheel].Dir; given != nil {
		r.readGivenWheel(o, given, p)
		return
	}
	p.oneOf("--toolchain", cmp.Or(o.Toolchain, Locked), []string{Locked, System})
	r.readPlatform(o, p)
	r.readPythons(o, p)
	r.Toolchain = toolchain.Spec{Name: toolchain.System}
	if o.Command == SGLang {
		r.readSGLang(o, p)
	} else {
		r.readPyTorch(o, p)
	}
	r.readCMakeArgs(o, p)
	r.Wheels.CFlags, r.Wheels.CXXFlags = p.words("--cflags", o.CFlags), p.words("--cxxflags", o.CXXFlags)
}

// words splits a flag's value as a shell would.
func (p *Problems) words(flag, text string) []string {
	words, err := shellquote.Split(text)
	if err != nil {
		p.Addf(flag, "%s: close it, as you would in a shell", strings.ToLower(err.Error()))
		return nil
	}
	return words
}

func (r *Request) readPythons(o Options, p *Problems) {
	wanted := items(o.Pythons)
	if len(wanted) == 0 {
		wanted = []string{DefaultPython}
	}
	var known []string
	for _, python := range images.Pythons {
		known = append(known, python.Version)
		if slices.Contains(wanted, python.Version) || slices.Contains(wanted, "all") {
			r.Wheels.Pythons = append(r.Wheels.Pythons, python.Version)
		}
	}
	for _, version := range wanted {
		if version != "all" {
			p.oneOf("--python", version, known)
		}
	}
	if len(r.Wheels.Pythons) > 1 && o.Command != PyTorch {
		p.Addf("--python", "%s takes one Python: name one", o.Command)
	}
}

// readVersionedSource reads the source, where a version and a ref each stand in for the other.
// It returns the version, or nothing if only the source can tell.
func (r *Request) readVersionedSource(engine *recipe.Recipe, o Options, version string, p *Problems) string {
	given := o.Sources[engine.Name]
	version = strings.TrimPrefix(version, "v")
	if given.Dir == nil && given.Ref == "" && wheel.IsVersion(version) {
		release, _, _ := strings.Cut(version, "+")
		given.Ref = "v" + release
	}
	r.readSource(engine, given, p)
	if tag, tagged := strings.CutPrefix(r.Sources[0].Ref, "v"); version == "" && tagged && wheel.IsVersion(tag) {
		return tag
	}
	return version
}

func (r *Request) planWheels() Plan {
	var plan Plan
	collect := stage.Stage{Name: "output", Outputs: []string{stage.Tree}, Collect: &stage.Collect{Request: r.Request, Libtorch: r.Command == Libtorch, SHA256: r.wheelSHA256}}
	var parts []stage.Stage
	for _, source := range r.Sources {
		name := source.Recipe.Name
		plan.Sources = [][]stage.Stage{resolve(source), {r.checkout(source, false)}}
		collect.Inputs, collect.Collect.Sources = []string{stage.Origin(name)}, []string{name}
		for _, python := range r.Wheels.Pythons {
			parts = append(parts, r.wheelsStage(source.Recipe, python))
		}
		if parts[0].Wheels.Cross() {
			plan.Builds = append(plan.Builds, []stage.Stage{{
				Name: stage.HostPrograms, Inputs: []string{stage.Source(name)}, Outputs: []string{stage.HostPrograms},
				HostTools: &stage.HostTools{Recorded: r.Toolchain.Recorded},
			}})
		}
		plan.Builds = append(plan.Builds, parts)
	}
	if r.Command == SGLang && r.Wheels.Published() {
		parts = []stage.Stage{r.downloadStage(parts)}
		plan.Builds = append(plan.Builds, parts)
	}
	if len(parts) == 0 {
		collect.Inputs = []string{stage.Given(stage.GivenWheel)}
	}
	for _, part := range parts {
		collect.Inputs, collect.Collect.Parts = append(collect.Inputs, part.Outputs...), append(collect.Collect.Parts, part.Name)
	}
	plan.Builds = append(plan.Builds, []stage.Stage{collect})
	return plan
}

func (r *Request) wheelsStage(engine *recipe.Recipe, python string) stage.Stage {
	w := &stage.Wheels{Engine: engine.Name, Toolchain: r.Toolchain, Settings: r.settingsFor(engine), CMakeArgs: r.CMakeArgs}
	w.Settings.Wheels.Pythons, w.SideBySide = []string{python}, len(r.Wheels.Pythons) > 1
	if engine == recipe.SGLang && r.Wheels.BuildsKernel() {
		w.Pins = r.pins
	}
	inputs := []string{stage.Source(engine.Name), stage.Origin(engine.Name)}
	if w.Cross() {
		inputs = append(inputs, stage.HostPrograms)
	}
	if w.Cross() && r.AppleSDK {
		inputs = append(inputs, stage.Given(stage.MacOSSDK))
	}
	if r.Wheels.Wheelhouse {
		inputs = append(inputs, stage.Given(stage.Wheelhouse))
	}
	return stage.Stage{Name: w.Name(), Inputs: inputs, Outputs: []string{stage.Part(w.Name())}, Wheels: w}
}

func (r *Request) downloadStage(built []stage.Stage) stage.Stage {
	s := stage.Stage{
		Name: stage.Wheelhouse, Outputs: []string{stage.Part(stage.Wheelhouse)},
		Download: &stage.Download{Wheels: *r.Wheels, Toolchain: r.Toolchain, Pins: r.pins},
	}
	if len(built) > 0 {
		s.Inputs, s.Download.Built = slices.Clone(built[0].Outputs), built[0].Name
	}
	if r.Wheels.Wheelhouse {
		s.Inputs = append(s.Inputs, stage.Given(stage.Wheelhouse))
	}
	return s
}
