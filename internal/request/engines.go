package request

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
)

// Stack is the command that builds several engines on llama.cpp's ggml.
const Stack = "build-stack"

// FlagPrefix starts the names of the flags that say where an engine's source is.
func FlagPrefix(command string, engine *recipe.Recipe) string {
	if command == Stack {
		return engine.Short + "-"
	}
	return ""
}

// readEngines settles which engines are built, and from which sources.
func (r *Request) readEngines(o Options, p *Problems) {
	if o.Command != Stack {
		if engine := recipe.Get(strings.TrimPrefix(o.Command, "build-")); engine != nil {
			if engine != recipe.GGML {
				r.Engines = []string{engine.Name}
			}
			r.readSource(engine, o.Sources[engine.Name], p)
		}
		return
	}

	var known []string
	wanted := items(o.Engines)
	for _, engine := range recipe.Engines {
		known = append(known, engine.Name)
	}
	for i, name := range wanted {
		if j := slices.IndexFunc(recipe.Engines, func(e *recipe.Recipe) bool { return name == e.Short || name == e.Title }); j >= 0 {
			wanted[i] = known[j]
		}
		p.oneOf("--engines", wanted[i], known)
	}
	for _, engine := range recipe.Engines {
		given, prefix := o.Sources[engine.Name], "--"+FlagPrefix(Stack, engine)
		built := len(wanted) == 0 || slices.Contains(wanted, engine.Name)
		if built {
			r.Engines = append(r.Engines, engine.Name)
		}
		// llama.cpp is the first engine, and gives the ggml even when it is not built itself.
		if built || engine == recipe.Llama {
			r.readSource(engine, given, p)
		} else {
			r.needsEngine(engine, prefix+"source", given.Dir != nil, p)
			r.needsEngine(engine, prefix+"repo", given.Repo != "", p)
			r.needsEngine(engine, prefix+"ref", given.Ref != "", p)
		}
	}
}

func (r *Request) readSource(engine *recipe.Recipe, o SourceOptions, p *Problems) {
	prefix := "--" + FlagPrefix(r.Command, engine)
	if o.Dir != nil {
		if o.Repo != "" || o.Ref != "" {
			p.Addf(prefix+"source", "a directory is built as it is, so it cannot go with %[1]srepo or %[1]sref: drop one or the other", prefix)
		}
		p.Add(prefix+"source", engine.Recognize(o.Dir))
		r.Sources = append(r.Sources, Source{Recipe: engine})
		return
	}
	repo, credential, err := source.ParseRepo(cmp.Or(o.Repo, engine.Repo))
	p.Add(prefix+"repo", err)
	if credential != "" {
		r.Credentials = append(r.Credentials, credential)
	}
	ref, err := source.ParseRef(cmp.Or(o.Ref, engine.Ref))
	p.Add(prefix+"ref", err)
	r.Sources = append(r.Sources, Source{Recipe: engine, Repo: repo, Ref: ref})
}

var programName = regexp.MustCompile(`^\w[\w.+-]*$`)

// readFeatures reads the flags that concern one engine each.
func (r *Request) readFeatures(o Options, p *Problems) {
	// WebM reuses WebP's encoder.
	r.Server, r.OpenSSL, r.WebP, r.WebM = o.Server, o.OpenSSL, o.WebP || o.WebM, o.WebM
	r.needsEngine(recipe.Llama, "--server", o.Server, p)
	r.needsEngine(recipe.Llama, "--openssl", o.OpenSSL, p)
	r.needsEngine(recipe.StableDiffusion, "--webp", o.WebP, p)
	r.needsEngine(recipe.StableDiffusion, "--webm", o.WebM, p)

	r.Programs = slices.Sorted(slices.Values(items(o.Programs)))
	for _, program := range r.Programs {
		if !programName.MatchString(program) {
			p.Addf("--programs", "%q is not a program's name: give names such as llama-cli", program)
		} else if owner := recipe.OwnerOf(program); owner != nil {
			r.needsEngine(owner, "--programs "+program, true, p)
		}
		if option := r.builderOf(program).ProgramOptions[program]; option != "" && !r.turnsOn(option) {
			p.Addf("--programs", "%s exists only with %s: add --cmake-args -D%[2]s=ON, "+
				"and --toolchain system if that needs a library of the machine's", program, option)
		}
	}
	if r.turnsOn("LLAMA_BUILD_UI") || r.turnsOn("LLAMA_USE_PREBUILT_UI") {
		r.Notices = append(r.Notices, "kiln builds offline, so it cannot download or build llama.cpp's web UI. "+
			"The server has one only if the source has it ready in tools/ui/dist")
	}
}

func (r *Request) needsEngine(engine *recipe.Recipe, flag string, given bool, p *Problems) {
	if given && !slices.Contains(r.Engines, engine.Name) {
		p.Addf(flag, "this is for %s, which is not being built: drop it, or use %s with %s among the --engines", engine.Title, Stack, engine.Name)
	}
}

// builderOf returns the recipe that builds a program. A name that tells no engine goes to the first engine, or to ggml.
func (r *Request) builderOf(program string) *recipe.Recipe {
	if len(r.Engines) == 0 {
		return recipe.GGML
	}
	return cmp.Or(recipe.OwnerOf(program), recipe.Get(r.Engines[0]))
}

// programsOf returns the programs that an engine builds.
func (r *Request) programsOf(engine *recipe.Recipe) []string {
	var programs []string
	for _, program := range r.Programs {
		if r.builderOf(program) == engine {
			programs = append(programs, program)
		}
	}
	return programs
}
