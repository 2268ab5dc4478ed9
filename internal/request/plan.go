package request

import (
	"slices"

	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/stage"
)

// Plan is a request's stages, in waves. The stages of a wave can run side by side, once the wave before is done.
type Plan struct {
	// Sources are the waves that get and check the sources, and Builds those that follow.
	Sources, Builds [][]stage.Stage
}

// Waves lists all waves in order.
func (p Plan) Waves() [][]stage.Stage { return slices.Concat(p.Sources, p.Builds) }

// Plan lists the stages that build the request.
func (r *Request) Plan() Plan {
	if r.Command == ROCSHMEM {
		return r.planROCSHMEM()
	}
	if r.Wheels != nil {
		return r.planWheels()
	}
	ggml := r.compile(recipe.GGML)
	assemble := stage.Stage{
		Name: "tree", Inputs: slices.Clone(ggml.Outputs), Outputs: []string{stage.Tree},
		Assemble: &stage.Assemble{Request: r.Request, Toolchain: r.Toolchain, Parts: append([]string{ggml.Name}, r.Engines...)},
	}

	if r.AppleSDK && r.Toolchain.Pinned() {
		assemble.Inputs = append(assemble.Inputs, stage.Given(stage.MacOSSDK))
	}

	var resolves, checkouts, engines []stage.Stage
	for i, source := range r.Sources {
		name := source.Recipe.Name
		resolves = append(resolves, resolve(source)...)
		checkout := r.checkout(source, i == 0)
		if source.Recipe.MaxName != nil {
			checkout.Outputs = append(checkout.Outputs, stage.MaxName)
			ggml.Inputs = append(ggml.Inputs, stage.MaxName)
		}
		checkouts = append(checkouts, checkout)
		assemble.Inputs = append(assemble.Inputs, stage.Origin(name))
		assemble.Assemble.Sources = append(assemble.Assemble.Sources, name)
	}
	for _, name := range r.Engines {
		engine := r.compile(recipe.Get(name), stage.Origin(name), stage.Part(ggml.Name))
		engine.Compile.SideBySide = len(r.Engines) > 1
		engines = append(engines, engine)
		assemble.Inputs = append(assemble.Inputs, stage.Part(name))
	}
	return Plan{
		Sources: [][]stage.Stage{resolves, checkouts, r.versionChecks()},
		Builds:  [][]stage.Stage{{ggml}, engines, {assemble}},
	}
}

// versionChecks returns a stage for each engine that is built on the ggml of another source.
func (r *Request) versionChecks() (checks []stage.Stage) {
	for _, source := range r.Sources[1:] {
		name := source.Recipe.Name
		checks = append(checks, stage.Stage{
			Name: name + " version", Inputs: []string{stage.GGMLSource, stage.Source(name)},
			Versions: &stage.Versions{Engine: name, Waived: slices.Contains(r.Waived, stage.VersionsCheck)},
		})
	}
	return checks
}

// resolve returns the stage that pins a source's ref, or none for a directory.
func resolve(source Source) []stage.Stage {
	if source.Repo == "" {
		return nil
	}
	name := source.Recipe.Name
	return []stage.Stage{{
		Name: name + " ref", Outputs: []string{stage.Pin(name)},
		Resolve: &stage.Resolve{Engine: name, Repo: source.Repo, Ref: source.Ref, Commit: source.Commit},
	}}
}

func (r *Request) checkout(source Source, givesGGML bool) stage.Stage {
	name := source.Recipe.Name
	s := stage.Stage{
		Name: name + " source", Inputs: []string{stage.Given(name)}, Outputs: []string{stage.Origin(name)},
		Checkout: &stage.Checkout{
			Engine: name, Pinned: source.Repo != "", Settings: r.settingsFor(source.Recipe),
			Built: slices.Contains(r.Engines, name) || source.Recipe == recipe.ROCSHMEM || r.Wheels != nil, GivesGGML: givesGGML, SHA256: source.SHA256,
		},
	}
	if s.Checkout.Pinned {
		s.Inputs = []string{stage.Pin(name)}
	}
	if s.Checkout.Built {
		s.Outputs = append(s.Outputs, stage.Source(name))
	}
	if givesGGML {
		s.Outputs = append(s.Outputs, stage.GGMLSource)
	}
	return s
}

func (r *Request) compile(engine *recipe.Recipe, inputs ...string) stage.Stage {
	if r.AppleSDK && r.Toolchain.Pinned() {
		inputs = append(inputs, stage.Given(stage.MacOSSDK))
	}
	if engine.ReadsGGMLSource {
		inputs = append(inputs, stage.GGMLSource)
	}
	return stage.Stage{
		Name: engine.Name, Inputs: append(inputs, stage.Source(engine.Name)), Outputs: []string{stage.Part(engine.Name)},
		Compile: &stage.Compile{Engine: engine.Name, Toolchain: r.Toolchain, Settings: r.settingsFor(engine), CMakeArgs: r.cmakeArgsFor(engine)},
	}
}

// settingsFor leaves out what only other engines read, to keep it out of this one's key.
func (r *Request) settingsFor(engine *recipe.Recipe) recipe.Settings {
	settings := recipe.Settings{Target: r.Target, Programs: r.programsOf(engine)}
	switch engine {
	case recipe.GGML:
		settings.ExportPrivateAPI = r.Shared && slices.ContainsFunc(r.Engines, func(name string) bool {
			return recipe.Get(name).ReadsGGMLSource
		})
	case recipe.ROCSHMEM:
		settings.MPI = r.MPI
	case recipe.SGLang, recipe.PyTorch:
		settings.Wheels = new(*r.Wheels)
		settings.Wheels.Pythons = nil
	case recipe.Llama:
		settings.Server, settings.OpenSSL = r.Server, r.OpenSSL
	case recipe.StableDiffusion:
		settings.WebP, settings.WebM, settings.OwnGGML = r.WebP, r.WebM, r.Command != Stack
	}
	return settings
}
