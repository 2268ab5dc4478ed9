package spec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/input/patch"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
	"dagger/kiln/internal/target/toolchain"
)

// Resolved is a Build that has been checked, with every default filled in and every value in one spelling.
type Resolved struct {
	Build
	// Tools chooses the toolchain.
	Tools toolchain.Spec
	// ROCmImage is the image in which Dagger runs a build for ROCm.
	ROCmImage string
	// Checkouts lists the sources that are built. ggml comes from the first.
	Checkouts []Checkout
	// Credentials were in the URLs of repositories and indexes. They are kept out of every step's cache key.
	Credentials []string
	// Notices are shown to the user before the build starts.
	Notices []string
	// UsesIndex says that the output depends on what a package index serves today.
	UsesIndex bool
	// OwnShard is Build.Shard, parsed.
	OwnShard jobs.Shard
	// DefaultJobs, unless it is 0, is how many compilers run at once without --jobs.
	DefaultJobs int

	// The remaining fields are set only when a manifest is reproduced.

	// WheelSHA256 is the hash that the user's wheel must have.
	WheelSHA256 string
	// BuildPins and DownloadPins name the version of each package that pip installs for the build, or downloads.
	BuildPins, DownloadPins []string
	// Downloads says in words what the manifest makes pip fetch.
	Downloads []string
}

// Checkout is one engine's source: Repo and Ref, or the user's directory if Repo is empty.
type Checkout struct {
	Engine, Title string
	Repo, Ref     string
	// RecordedAs is as in source.Origin.
	RecordedAs string
	// Chosen is the commit that --commits gives for Ref.
	Chosen string
	// Commit or SHA256 pins the source when a manifest is reproduced. A project's lock sets Commit and Tags too.
	Commit, SHA256 string
	// Tags, WebUI and Patches are as in that manifest's source.
	Tags    []string
	WebUI   string
	Patches []manifest.Patch
}

// Host describes the machine that kiln runs on to a Resolver.
type Host struct {
	// Platform names the builder's platform.
	Platform string
	// Contains reports whether one of the user's directories has a file. The name "." is the directory itself.
	Contains func(dir Directory, name string) bool
	// IsFile reports whether one of the user's files exists.
	IsFile func(File) bool
	// ReadTree, if set, returns the manifest of one of the user's trees.
	ReadTree func(Directory) (manifest.Manifest, error)
}

// Unchecked returns a Host on that platform on which every file exists.
func Unchecked(platform string) Host {
	return Host{
		Platform: platform,
		Contains: func(Directory, string) bool { return true },
		IsFile:   func(File) bool { return true },
	}
}

// Resolver checks a Build and resolves it in place. Each command calls the methods that apply to it. The methods go on
// after a problem, so that the user hears of all problems at once.
type Resolver struct {
	Resolved
	Problems Problems
	Host     Host
	// Options lists the options that apply to the build.
	Options []Option
	// Aliases maps the engines' own CMake variables to the variables in Option.Sets that they repeat.
	Aliases map[string]string
	// Original is the manifest that is being reproduced, or nil.
	Original *manifest.Manifest

	// pair is the locked toolchain for the platform.
	pair toolchain.Pair
	// refused lists the backends that were asked for and refused. Their options need no problem of their own.
	refused []*backend.Backend
}

// NewResolver starts to resolve a copy of the build.
func NewResolver(command Command, b Build, host Host) *Resolver {
	r := &Resolver{Resolved: Resolved{Build: b, ROCmImage: images.ROCm}, Host: host, Options: command.Options}
	r.Sources = nil
	for engine, given := range b.Sources {
		*r.Source(engine) = *given
	}
	for _, option := range Table {
		option.respell(&r.Build)
	}
	r.respellNames()
	return r
}

// respell splits a list, and lowers the letter case of a value whose case does not matter.
func (o Option) respell(b *Build) {
	spell := func(text string) string { return text }
	if o.AnyCase {
		spell = strings.ToLower
	}
	switch field := o.value(b).Addr().Interface().(type) {
	case *string:
		*field = spell(*field)
	case *[]string:
		*field = Items(spell(strings.Join(*field, ",")))
	}
}

// respellNames accepts other common spellings of CPU levels, BLAS vendors and CUDA versions.
func (r *Resolver) respellNames() {
	levels := Items(r.CPU)
	for i := range levels {
		levels[i] = respellCPU(levels[i])
	}
	r.CPU = strings.Join(levels, ",")
	for _, vendor := range backend.BLASVendors {
		if strings.EqualFold(vendor, r.BLASVendor) {
			r.BLASVendor = vendor
		}
	}
	for _, toolkit := range images.CUDA {
		if strings.Contains(r.CUDAVersion, ".") && strings.HasPrefix(r.CUDAVersion+".", cudaRelease(toolkit)+".") {
			r.CUDAVersion = toolkit.CUDAVersion
		}
	}
}

func respellCPU(given string) string {
	letters := strings.NewReplacer("-", "", "_", "").Replace
	for _, target := range platform.All {
		for _, name := range target.CPUNames() {
			if letters(name) == letters(given) {
				return name
			}
		}
	}
	return given
}

// VersionsCheck is the value of --waive for the check that a stack's ggml has the names which the engines use.
const VersionsCheck = "versions"

// Finish checks the options that every command has. checks lists the values of --waive.
func (r *Resolver) Finish(checks []string) {
	slices.Sort(r.Waive)
	for _, name := range r.Waive {
		r.Problems.CheckOneOf("--waive", name, checks)
	}
}

// Notify adds a notice.
func (r *Resolved) Notify(notice string) { r.Notices = append(r.Notices, notice) }

// Contains returns a function that reports whether one of the user's directories has a file.
func (r *Resolver) Contains(dir Directory) func(name string) bool {
	return func(name string) bool { return r.Host.Contains(dir, name) }
}

// ResolveSource adds an engine's source to Checkouts. recognize refuses a directory that is not the engine's source.
func (r *Resolver) ResolveSource(u Upstream, recognize func(has func(name string) bool) error) {
	given := r.Source(u.Engine)
	prefix := "--" + u.Prefix
	checkout := Checkout{Engine: u.Engine, Title: u.Title}
	given.Patches = r.splitPaths(given.Patches)
	for _, path := range given.Patches {
		r.checkPatchPath(prefix+"patch", path)
	}
	if given.Dir != "" {
		if given.Repo != "" || given.Ref != "" {
			r.Problems.Addf(prefix+"source", "a directory is built as it is, so it cannot go with %[1]srepo or "+
				"%[1]sref: drop one or the other", prefix)
		}
		r.Problems.Add(prefix+"source", recognize(r.Contains(given.Dir)))
		r.Checkouts = append(r.Checkouts, checkout)
		return
	}
	repo, credential, err := source.ParseRepo(cmp.Or(given.Repo, u.Repo))
	r.Problems.Add(prefix+"repo", err)
	if credential != "" {
		r.Credentials = append(r.Credentials, credential)
	}
	checkout.Repo = repo
	if filepath.IsAbs(repo) && !filepath.IsAbs(given.Repo) {
		checkout.RecordedAs = filepath.Clean(given.Repo)
	}
	checkout.Ref, err = source.ParseRef(cmp.Or(given.Ref, u.Ref))
	r.Problems.Add(prefix+"ref", err)
	r.Checkouts = append(r.Checkouts, checkout)
}

// splitPaths takes a comma for a separator, unless it is part of a path that exists.
func (r *Resolver) splitPaths(given Paths) (paths Paths) {
	for _, path := range given {
		if !strings.Contains(path, ",") || r.Host.Contains(Directory(path), ".") || r.Host.IsFile(File(path)) {
			paths = append(paths, path)
		} else {
			paths = append(paths, strings.Split(path, ",")...)
		}
	}
	return paths
}

func (r *Resolver) checkPatchPath(flag, path string) {
	switch {
	case path != "" && r.Host.Contains(Directory(path), "."):
	case !r.Host.IsFile(File(path)):
		r.Problems.Addf(flag, "there is no file or directory %q: check its path", path)
	case !patch.IsNamedLikeOne(path):
		r.Problems.Addf(flag, "%s is not named like a patch: end its name in .patch or .diff", path)
	}
}

// checkQuoting reports a quote that is not closed.
func (r *Resolver) checkQuoting(flag string, words Words) {
	if _, err := shellquote.Split(string(words)); err != nil {
		r.Problems.Addf(flag, "%s: close it, as you would in a shell", strings.ToLower(err.Error()))
	}
}

// UserArguments lists what the user passes on to CMake and the compilers.
func (s Settings) UserArguments(cmakeArgs []string) []string {
	return slices.Concat(cmakeArgs, s.Wheels.CFlags.List(), s.Wheels.CXXFlags.List())
}

// DependsOnBuilderCPU reports whether another machine could compile other code for the build.
func (s Settings) DependsOnBuilderCPU(cmakeArgs []string) bool {
	return s.CPU == platform.Native || slices.ContainsFunc(s.UserArguments(cmakeArgs), launcher.TunesForBuilder)
}

// Repeatable reports whether the output depends only on the build, its sources and kiln's locks.
func (r *Resolved) Repeatable() bool {
	cmakeArgs := r.CMakeArgs.List()
	if r.DependsOnBuilderCPU(cmakeArgs) || slices.ContainsFunc(r.UserArguments(cmakeArgs), launcher.NamesOutsidePath) {
		return false
	}
	usesUnhashedInput := r.UsesIndex || r.AppleSDK || r.Wheel != ""
	return !usesUnhashedInput && r.Tools.Pinned() && !r.Tools.SYCL
}
