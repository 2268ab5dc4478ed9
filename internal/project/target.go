package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/platform"
)

// Target is one build of a project.
type Target struct {
	Name string
	// Group is the name of the matrix or the binding that the target belongs to, or empty.
	Group string
	// Tree is set for a binding. It is the target that the binding is built against.
	Tree *Target
	// Runner is the value of runnerKey.
	Runner  string
	Command engine.Command
	// Build has paths that start where the project file's own path starts.
	Build spec.Build

	turnedOff []string
	// relativeRepos maps each repository beside the project, as a resolver spells it, to its path in the file.
	relativeRepos map[string]string
}

func (t *Target) set(entry node, option spec.Option, dir string) {
	entry.assign(option, &t.Build, dir)
	t.turnedOff = slices.DeleteFunc(t.turnedOff, func(name string) bool { return name == option.Name })
	if entry.value == false {
		t.turnedOff = append(t.turnedOff, option.Name)
	}
	given, isText := entry.value.(string)
	if !isText || !strings.HasSuffix(option.Name, "repo") || given == "" || filepath.IsAbs(given) {
		return
	}
	if repo, _, _ := source.ParseRepo(given); filepath.IsAbs(repo) {
		repo, _ = filepath.Abs(inDir(dir, given)) // ParseRepo has already found the working directory
		option.Assign(&t.Build, repo)
		if t.relativeRepos == nil {
			t.relativeRepos = map[string]string{}
		}
		t.relativeRepos[repo] = given
	}
}

var runnerLabel = regexp.MustCompile(`^[\w.-]{1,100}$`)

func (t *Target) setRunner(entry node) {
	t.Runner = entry.text(entry.value)
	switch {
	case !runnerLabel.MatchString(t.Runner):
		entry.failf("%.64q is not a runner's label: give one such as macos-15", t.Runner)
	case !t.unchecked().UsesSDK():
		entry.failf("a runner builds with Xcode: add platform = %q, or drop it", platform.DarwinArm64.Name)
	case t.unchecked().Platform().Halves != nil:
		entry.failf("a runner builds for its own processor: choose the platform %s or %s, or drop it",
			platform.DarwinArm64.Name, platform.DarwinAMD64.Name)
	case strings.EqualFold(t.Build.Toolchain, spec.Locked):
		entry.failf("a runner builds with Xcode, and not with the locked toolchain: drop one of the two")
	}
	t.Build.Toolchain = spec.System
}

// sourcePrefix returns what starts the names of the target's options for an engine's source, and whether the target
// reads that source.
func (t *Target) sourcePrefix(engineName string) (string, bool) {
	i := slices.IndexFunc(t.Command.Options, func(option spec.Option) bool { return option.Input == engineName })
	if i < 0 || t.Build.Wheel != "" {
		return "", false
	}
	prefix := strings.TrimSuffix(t.Command.Options[i].Name, "source")
	isEngine := func(checkout spec.Checkout) bool { return checkout.Engine == engineName }
	return prefix, prefix == "" || slices.ContainsFunc(t.unchecked().Checkouts, isEngine)
}

// unchecked resolves the target in the same way on every machine. The target's problems show when it is built.
func (t *Target) unchecked() spec.Resolved {
	r, _ := registry.Resolve(t.Command, t.Build, spec.Unchecked(platform.Default.Name), nil)
	return r
}

// CheckRunner refuses a target that names a runner on a machine of another kind.
func (t *Target) CheckRunner(host spec.Host) (problems spec.Problems) {
	if t.Runner != "" && t.unchecked().PlatformName != host.Platform {
		problems.Addf(runnerKey, "the target needs Xcode on %s: build it there and pass its output with --built, "+
			"or name only the other targets", t.unchecked().PlatformName)
	}
	return problems
}

// Resolve checks the target. call is the command that builds the project, which has the options of this run.
func (t *Target) Resolve(call spec.Call, host spec.Host) (spec.Resolved, spec.Problems) {
	b := t.Build
	var unsupported spec.Problems
	for _, option := range spec.RunOptions {
		if _, isSupported := t.Command.Option(option.Name); isSupported {
			option.Copy(&b, &call.Build)
		} else if option.IsIn(&call) {
			unsupported.Addf(option.Flag(), "%s has no such option: drop it, or leave this target out", t.Command.Name)
		}
	}
	if t.Tree != nil {
		host.ReadTree = func(spec.Directory) (manifest.Manifest, error) { return t.Tree.PlannedManifest(), nil }
	}
	r, problems := registry.Resolve(t.Command, b, host, nil)
	for i, checkout := range r.Checkouts {
		if given, isRelative := t.relativeRepos[checkout.Repo]; isRelative {
			r.Checkouts[i].RecordedAs = filepath.Clean(given)
		}
	}
	t.Command.CheckTurnedOff(t.turnedOff, &r, &problems)
	return r, append(problems, unsupported...)
}

// problemsEverywhere returns nothing if some machine that has the target's files could build it.
func (t *Target) problemsEverywhere() spec.Problems {
	if t.Runner != "" {
		_, problems := t.Resolve(spec.Call{}, spec.Unchecked(t.unchecked().PlatformName))
		return problems
	}
	_, problems := t.Resolve(spec.Call{}, spec.Unchecked(platform.Default.Name))
	for _, host := range platform.All {
		if len(problems) == 0 || !t.Build.UsesSystemToolchain() {
			break
		}
		if _, there := t.Resolve(spec.Call{}, spec.Unchecked(host.Name)); len(there) == 0 {
			return nil
		}
	}
	return problems
}

// Line returns the target's command with its flags, and with no credentials.
func (t *Target) Line() string {
	words := append([]string{t.Command.Name}, t.Command.Words(spec.Call{Build: t.Build})...)
	for i, word := range words {
		words[i] = source.MaskLogins(word)
	}
	return shellquote.Join(words...)
}

// List returns a line for each target.
func (p *Project) List() string {
	var lines strings.Builder
	for _, target := range p.Targets {
		lines.WriteString(target.Name + ": " + target.Line() + "\n")
	}
	return lines.String()
}
