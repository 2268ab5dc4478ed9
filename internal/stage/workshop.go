package stage

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/ccache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/launcher"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/toolchain"
)

// workshop is where one stage compiles: a toolchain, and a directory that is removed afterwards.
type workshop struct {
	env   Env
	spec  toolchain.Spec
	tools toolchain.Tools
	dir   string
	jobs  int
	// sideBySide says that other stages compile at the same time.
	sideBySide bool
	// depend is as in launcher.Config.
	depend bool
}

func (w workshop) temp() string     { return filepath.Join(w.dir, "kiln-temp") }
func (w workshop) statsLog() string { return filepath.Join(w.dir, "kiln-ccache.log") }

// slowRemote is the name of launcher.Config.SlowRemote in the work directory.
const slowRemote = "slow-remote"

func list(name string, items ...string) string { return "-D" + name + "=" + strings.Join(items, ";") }

// findOptions keep CMake to the toolchain, the work directory and more, if the toolchain is one that has all it needs.
func (w workshop) findOptions(more ...string) []string {
	if w.tools.Roots == nil {
		return nil
	}
	options := []string{list("CMAKE_FIND_ROOT_PATH", slices.Concat(w.tools.Roots, []string{w.env.Work}, more)...)}
	for _, kind := range []string{"LIBRARY", "INCLUDE", "PACKAGE"} {
		options = append(options, "-DCMAKE_FIND_ROOT_PATH_MODE_"+kind+"=ONLY")
	}
	return options
}

// offline makes a download fail at once, on a scheme that no client knows, before it opens a socket.
var offline = []string{"GIT_ALLOW_PROTOCOL=none", "http_proxy=" + noProxy, "https_proxy=" + noProxy, "all_proxy=" + noProxy}

const noProxy = "kiln-builds-offline://none"

// environment is a build's whole environment, but for offline. Nothing of the caller's is in it but a system
// toolchain's search paths. march is as in launcher.Config.
func (w workshop) environment(march string) []string {
	config := launcher.Config{
		Ccache: w.tools.Ccache, Roots: []string{w.env.Cache.Base(), w.env.Work, w.dir}, SeedNVCC: w.spec.Pinned(),
		March: march, Depend: w.depend, Temp: w.temp(), SlowRemote: w.env.path(slowRemote),
	}
	if w.sideBySide {
		config.Slots, config.Jobs = w.env.path(Slots), w.jobs
	}
	env := slices.Concat(w.tools.SearchEnv, w.tools.CompilerEnv(), w.env.Ccache, []string{
		"HOME=" + w.temp(), "TMPDIR=" + w.temp(), "LC_ALL=C", "TZ=UTC", "SOURCE_DATE_EPOCH=315532800", "ZERO_AR_DATE=1", config.Env(),
		"ZIG_LOCAL_CACHE_DIR=" + w.temp(),
		// The projects ask git for their version, and must not hear from a repository that the cache lies in.
		"GIT_CEILING_DIRECTORIES=" + w.env.Work,

		"CCACHE_DIR=" + w.env.Cache.Ccache(), "CCACHE_BASEDIR=" + w.env.Cache.Base(), "CCACHE_NOHASHDIR=1",
		"CCACHE_TEMPDIR=" + w.temp(), "CCACHE_STATSLOG=" + w.statsLog(),
		// Every source is a fresh copy, which ccache would otherwise take for a file that is being edited.
		"CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime",
	})
	if w.spec.Pinned() {
		// The default is the compiler's file time, which differs between installs.
		env = append(env, "CCACHE_COMPILERCHECK=string:"+w.tools.CompilerID())
	} else if w.tools.Lock != nil {
		// The same image is unpacked anew on each runner.
		env = append(env, "CCACHE_COMPILERCHECK=%compiler% --version")
	}
	return env
}

// open makes the workshop ready to compile in.
func (w workshop) open(ctx context.Context) error {
	if err := os.MkdirAll(w.temp(), 0o755); err != nil || w.tools.Ccache == "" {
		return err
	}
	return ccache.Store(w.env.Cache.Ccache()).Recount(ctx, w.tools.Ccache, w.environment(""))
}

// report logs the time since start and ccache's hits, and notes those. gpu is the language of the GPU's sources.
func (w workshop) report(log *proc.Log, start time.Time, gpu string) error {
	// There is no log if the user's ccache.conf turns statistics off.
	stats, _ := os.ReadFile(w.statsLog())
	hits := cmp.Or(ccache.Hits(string(stats), gpu), "not counted")
	if files.Exists(os.DirFS(w.env.Work), slowRemote) {
		hits += "; the remote was given up as too slow: check it, or raise its operation-timeout"
	}
	log.Printf("built in %.1f s; ccache hits: %s", time.Since(start).Seconds(), hits)
	return files.Write(w.env.path(notePath(log.Label())), []byte("ccache   "+log.Label()+": "+hits+"\n"))
}
