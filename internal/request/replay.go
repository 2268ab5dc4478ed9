package request

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/wheel"
)

// OnlySource stands in the place of an engine's name for reproduce's --source, which is whichever the manifest has.
const OnlySource = "source"

// EngineOf returns the engine that a key of reproduce's sources means.
func EngineOf(key string, m manifest.Manifest) string {
	if key == OnlySource && len(m.Sources) == 1 {
		if engine := recipe.Titled(m.Sources[0].Name); engine != nil {
			return engine.Name
		}
	}
	return key
}

// Replay turns a manifest back into its request. A manifest is untrusted, so it goes through the same checks as flags.
// given has what a manifest cannot: the machine, the job count and the user's directories.
func Replay(m manifest.Manifest, given Options) (*Request, Problems) {
	var p Problems
	o := optionsOf(m)
	o.Host, o.Jobs, o.ROCmPath, o.MPI = given.Host, given.Jobs, given.ROCmPath, given.MPI
	if !isBuild(o.Command) {
		p.Addf("manifest", "%q is no command of this kiln's: upgrade kiln", o.Command)
	}
	if m.Request.MPI != (o.MPI != "") {
		p.Addf("--mpi", "give it exactly if the original was built with it")
	}
	if o.Sources = replaySources(m, given.Sources, &p); len(p) > 0 {
		return &Request{}, p
	}
	r, p := Validate(o)
	for i := range r.Sources {
		j := slices.IndexFunc(m.Sources, func(origin source.Origin) bool { return origin.Name == r.Sources[i].Recipe.Title })
		if j < 0 || r.Sources[i].Repo != "" && !source.IsCommit(m.Sources[j].Commit) {
			p.Addf("manifest", "it does not say which commit of %s was built: copy it again from the output", r.Sources[i].Recipe.Title)
			continue
		}
		r.Sources[i].Commit, r.Sources[i].SHA256 = m.Sources[j].Commit, m.Sources[j].SHA256
	}
	if len(r.Sources) == 0 && len(m.Sources) == 1 {
		r.wheelSHA256 = m.Sources[0].SHA256
	}
	for _, file := range m.Files {
		if name, err := wheel.ParseName(file.Path); err == nil && path.Dir(file.Path) == "." {
			r.pins = append(r.pins, name.Project+"=="+name.Version)
		}
	}
	r.replayWheels(m, &p)
	r.replayLocks(m.Toolchain, &p)
	return r, p
}

func isBuild(command string) bool {
	name, builds := strings.CutPrefix(command, "build-")
	return command == Stack || command == Libtorch || builds && recipe.Get(name) != nil
}

// ConsumerOptions asks for a toolchain, Locked or System, that links a program to a manifest's output, or says why none can.
func ConsumerOptions(m manifest.Manifest, whose string) (o Options, whyNot string) {
	switch {
	case m.Request.Wheels != nil || m.Request.Command == ROCSHMEM:
		return o, "this is no tree of ggml"
	case m.Request.AppleSDK && whose != System:
		return o, "it needs Apple's SDK: use --toolchain system on a Mac"
	}
	o = targetOptions(m)
	if o.Command, o.Toolchain = "toolchain", whose; whose == System {
		o.CUDAVersion = ""
	}
	return o, ""
}

func targetOptions(m manifest.Manifest) Options {
	t := m.Request.Target
	o := Options{Platform: t.Platform, MacOSVersion: t.MacOSVersion, Backends: append(slices.Clone(t.Backends), CPUOnly), BLASVendor: t.BLASVendor, CPU: t.CPU}
	if _, version, isCUDA := strings.Cut(m.Toolchain.Name, "cuda"); isCUDA {
		o.CUDAVersion = version
	}
	return o
}

func optionsOf(m manifest.Manifest) Options {
	s, o := m.Request, targetOptions(m)
	o.Command, o.Engines, o.Waive, o.CMakeArgs = s.Command, s.Engines, s.Waived, shellquote.Join(s.CMakeArgs...)
	o.GPUArchs, o.CUDAOptions, o.CUDARuntime, o.NoOpenMP, o.Shared = s.GPUArchs, s.CUDAOptions, s.CUDARuntime, !s.OpenMP, s.Shared
	o.Server, o.OpenSSL, o.WebP, o.WebM, o.Programs = s.Server, s.OpenSSL, s.WebP, s.WebM, s.Programs
	if m.Toolchain.Name == toolchain.System {
		o.Toolchain = System
	}
	w := s.Wheels
	switch {
	case w == nil:
		return o
	case len(w.Pythons) == 0:
		return Options{Command: s.Command, Waive: s.Waived}
	case s.Command == SGLang:
		o.Version = w.Version
	default:
		o.PackageVersion = w.Version
	}
	o.Pythons, o.BuildNumber, o.PackageName, o.Commit = w.Pythons, w.BuildNumber, w.PackageName, w.Commit
	o.Profile, o.FromSource, o.NVCCThreads = w.Profile, w.FromSource, w.NVCCThreads
	o.CFlags, o.CXXFlags = shellquote.Join(w.CFlags...), shellquote.Join(w.CXXFlags...)
	if !w.TorchFromConda {
		o.IndexURL, o.TorchIndexURL = w.IndexURL, w.TorchIndexURL
	}
	return o
}

// replaySources takes repositories from the manifest, and from the user exactly the directories that the original had.
func replaySources(m manifest.Manifest, given map[string]SourceOptions, p *Problems) map[string]SourceOptions {
	sources, flags := map[string]SourceOptions{}, map[string]string{}
	for _, origin := range m.Sources {
		switch engine := recipe.Titled(origin.Name); {
		case engine == nil:
			flags[stage.GivenWheel] = stage.GivenWheel
		case origin.Repo == "":
			flags[engine.Name] = FlagPrefix(m.Request.Command, engine) + "source"
		default:
			sources[engine.Name] = SourceOptions{Repo: origin.Repo, Ref: origin.Ref}
		}
	}
	if m.Request.AppleSDK && m.Toolchain.Name != toolchain.System {
		flags[stage.MacOSSDK] = stage.MacOSSDK
	}
	if m.Request.Wheels != nil && m.Request.Wheels.Wheelhouse {
		flags[stage.Wheelhouse] = stage.Wheelhouse
	}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if sources[name] = given[name]; given[name].Dir == nil {
			p.Addf("--"+flags[name], "the original was built from the user's own copy, which a manifest does not hold: give it again")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name].Dir != nil && flags[name] == "" {
			p.Addf(name, "the original took no such directory or file from its user: drop it")
		}
	}
	return sources
}

// replayLocks keeps those of the manifest's locks that are not kiln's own.
func (r *Request) replayLocks(t manifest.Toolchain, p *Problems) {
	// A tree that zig built is rebuilt with zig, since clang and lld would give other bytes.
	if t.Name == images.Zig.Name && slices.Contains(r.Toolchain.Addons, images.MacOSHeaders.Name) {
		r.Toolchain.Name = t.Name
		r.Toolchain.Addons = slices.DeleteFunc(r.Toolchain.Addons, func(name string) bool {
			return name == images.MacOSHeaders.Name
		})
	}
	for _, lock := range t.Locks() {
		p.Add("manifest", lock.Check())
		own, known := images.Find(lock.Name)
		if !known || !own.Lock().Matches(lock) {
			r.Toolchain.Recorded = append(r.Toolchain.Recorded, lock)
		}
	}
}

// Disclose lists what a replayed request would fetch and pass on, and reports whether the manifest chose any of it.
// If it did, it can have code run: a commit and a CMake argument are both programs.
func (r *Request) Disclose() (text string, trusts bool) {
	var lines []string
	add := func(chosen bool, format string, args ...any) {
		lines, trusts = append(lines, "  "+strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`)), trusts || chosen
	}
	for _, s := range r.Sources {
		if s.Repo == "" {
			add(false, "build your directory of %s, if its hash is %s", s.Recipe.Title, s.SHA256)
		} else {
			add(true, "fetch and build %s of %s (%s), with the submodules that it names", s.Commit, s.Repo, s.Ref)
		}
	}
	add(false, "use the toolchain %s", strings.Join(append([]string{r.Toolchain.Name}, r.Toolchain.Addons...), ", "))
	for _, lock := range r.Toolchain.Recorded {
		var packages []string
		for _, one := range lock.Packages {
			packages = append(packages, one.Name+" "+one.Version)
		}
		add(true, "install the manifest's own lock %s from %s: %s", lock.Name, lock.Channel, strings.Join(packages, ", "))
	}
	passed := r.CMakeArgs
	if w := r.Wheels; w != nil {
		passed = slices.Concat(passed, w.CFlags, w.CXXFlags)
		if r.Command == SGLang && !w.TorchFromConda {
			add(true, "have pip take packages from %s", strings.TrimSpace(cmp.Or(w.IndexURL, "your wheelhouse or its default index")+" "+w.TorchIndexURL))
		}
		if r.Command == SGLang && w.Published() {
			add(true, "download %s", strings.Join(r.pins, ", "))
		}
	}
	if len(passed) > 0 {
		add(true, "pass on %s", shellquote.Join(passed...))
	}
	if len(r.Waived) > 0 {
		add(false, "waive the checks %s", strings.Join(r.Waived, ", "))
	}
	return fmt.Sprintf("to repeat %s for %s, kiln will\n%s\n", r.Command, cmp.Or(r.Platform, "the wheel's platform"), strings.Join(lines, "\n")), trusts
}
