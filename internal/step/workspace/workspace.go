// Package workspace is the environment in which a step compiles: a toolchain, ccache, and a build directory.
package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// Workspace belongs to one step.
type Workspace struct {
	Env   plan.Env
	Spec  toolchain.Spec
	Tools toolchain.Tools
	// Dir is the build directory, which Close removes.
	Dir string
	// Machine has --jobs as its cores, if the user gave that flag.
	Machine jobs.Machine
	// MemoryPerJob is for a compile that kiln has no estimate for, and Jobs is how many such compiles run at once.
	MemoryPerJob int64
	Jobs         int
	// Parallel says that other steps compile at the same time.
	Parallel bool
	// Depend is as in launcher.Config.
	Depend bool
}

// Locate returns the workspace whose build directory has that name. It installs nothing and writes nothing.
func Locate(ctx context.Context, env plan.Env, spec toolchain.Spec, name string, jobMemory int64) (Workspace, error) {
	tools, err := spec.Locate(ctx, env.Cache)
	w := Workspace{
		Env: env, Spec: spec, Tools: tools, Dir: env.Path("build", name),
		Machine: jobs.Available(), MemoryPerJob: jobMemory,
	}
	w.Machine.Cores = cmp.Or(env.Jobs, w.Machine.Cores)
	w.Jobs = w.fit(jobMemory)
	return w, err
}

// fit returns how many compilers of that size run at once. --jobs overrides the limit that the memory sets.
func (w Workspace) fit(memoryPerJob int64) int {
	return cmp.Or(w.Env.Jobs, w.Machine.Fit(memoryPerJob))
}

// Temp is the directory for the compilers' temporary files.
func (w Workspace) Temp() string { return filepath.Join(w.Dir, "kiln-temp") }

func (w Workspace) statsLog() string { return filepath.Join(w.Dir, "kiln-ccache.log") }

func (w Workspace) sharesFile() string { return filepath.Join(w.Dir, "kiln-shares.json") }

func (w Workspace) timingsFile() string { return filepath.Join(w.Dir, "kiln-timings.jsonl") }

// slowRemote is the name of launcher.Config.SlowRemote in the work directory.
const slowRemote = "slow-remote"

// Open makes the workspace ready to compile in.
func (w Workspace) Open(ctx context.Context) error {
	if err := os.MkdirAll(w.Temp(), 0o755); err != nil {
		return err
	}
	if err := w.MirrorSDK(); err != nil {
		return err
	}
	if w.Tools.Ccache == "" {
		return nil
	}
	return ccache.Store(w.Env.Cache.Ccache()).Recount(ctx, w.Tools.Ccache, w.Environment(""))
}

// FindOptions confines CMake's searches to the toolchain, the work directory and more directories. It returns nothing
// for a toolchain that takes libraries from the system.
func (w Workspace) FindOptions(more ...string) []string {
	if w.Tools.Roots == nil {
		return nil
	}
	if slices.Contains(more, w.SDK()) {
		// CMake follows the mirror's links before it asks whether a directory is below a root.
		more = append(slices.Clip(more), w.givenSDK())
	}
	options := []string{cmake.List("CMAKE_FIND_ROOT_PATH", slices.Concat(w.Tools.Roots, []string{w.Env.Work}, more)...)}
	for _, kind := range []string{"LIBRARY", "INCLUDE", "PACKAGE"} {
		options = append(options, "-DCMAKE_FIND_ROOT_PATH_MODE_"+kind+"=ONLY")
	}
	return options
}

// Offline holds the variables that make a download fail before it opens a socket: no client knows the proxy's scheme.
var Offline = []string{
	"GIT_ALLOW_PROTOCOL=none", "http_proxy=" + noProxy, "https_proxy=" + noProxy, "all_proxy=" + noProxy,
}

const noProxy = "kiln-builds-offline://none"

// launcherConfig sets no limits, and records nothing.
func (w Workspace) launcherConfig(march string) launcher.Config {
	return launcher.Config{
		Ccache:     w.Tools.Ccache,
		Roots:      []string{w.Env.Cache.Base(), w.Env.Work, w.Dir},
		PinnedNVCC: w.Spec.Pinned(),
		March:      march,
		Depend:     w.Depend,
		Temp:       w.Temp(),
		SlowRemote: w.Env.Path(slowRemote),
	}
}

// Environment is a build's whole environment, apart from Offline. It has none of the caller's variables, except for a
// system toolchain's search paths. march is as in launcher.Config.
func (w Workspace) Environment(march string) []string {
	config := w.launcherConfig(march)
	config.Slots = w.Env.Path(plan.Slots)
	config.Shares = w.sharesFile()
	config.MemoryPerJob = w.MemoryPerJob
	config.Timings = w.timingsFile()
	if w.Parallel {
		config.Jobs = w.Machine.Cores
	}
	if w.Env.Jobs == 0 {
		config.Memory = max(w.Machine.Memory, 1)
	}
	env := slices.Concat(w.Tools.SearchEnv, w.Tools.CompilerEnv(), w.Env.Ccache, []string{
		"HOME=" + w.Temp(), "TMPDIR=" + w.Temp(), "LC_ALL=C", "TZ=UTC", "SOURCE_DATE_EPOCH=315532800", "ZERO_AR_DATE=1",
		config.Env(),
		// Projects ask git for their version, and git must not find a repository that contains kiln's cache.
		"GIT_CEILING_DIRECTORIES=" + w.Env.Work,

		"CCACHE_DIR=" + w.Env.Cache.Ccache(), "CCACHE_BASEDIR=" + w.Env.Cache.Base(), "CCACHE_NOHASHDIR=1",
		"CCACHE_TEMPDIR=" + w.Temp(), "CCACHE_STATSLOG=" + w.statsLog(),
		// Every source is a fresh copy, which ccache would otherwise take for a file that is being edited.
		"CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime",
	})
	if w.Env.KeepWork {
		env = append(env, "CMAKE_EXPORT_COMPILE_COMMANDS=ON")
	}
	switch {
	case w.Spec.Pinned():
		// ccache's default is the compiler's modification time, which differs between installs.
		env = append(env, "CCACHE_COMPILERCHECK=string:"+w.Tools.CompilerID())
	case w.Tools.Lock != nil:
		// Each runner unpacks the same image again.
		env = append(env, "CCACHE_COMPILERCHECK=%compiler% --version")
	}
	return env
}

// Describe records the toolchain for the manifest, with more locks that the build used.
func (w Workspace) Describe(ctx context.Context, more ...toolchain.Packages) (manifest.Toolchain, error) {
	record := manifest.Toolchain{Name: w.Spec.Name, Lock: w.Tools.Lock}
	for _, addon := range slices.Concat(w.Tools.Addons, more) {
		record.Addons = append(record.Addons, *addon.Lock)
	}
	if w.Spec.Pinned() {
		return record, nil
	}
	var err error
	record.Tools, err = w.Tools.Versions(ctx)
	return record, err
}

// InstallCommands returns, for a dry run, the commands that install the sets which are not installed yet.
func InstallCommands(sets []toolchain.Packages) []proc.Command {
	var commands []proc.Command
	for _, packages := range sets {
		if !packages.Installed() {
			commands = append(commands, proc.Command{
				Args:  packages.Lock.CreateArgs(packages.Prefix),
				Stdin: packages.Lock.ExplicitList(plan.UnknownChannel),
			})
		}
	}
	return commands
}
