package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/compile/launcher"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/sys/timing"
)

// Report logs the time since start and ccache's hits, and returns the summary's lines for the hits. gpu is the
// language of the GPU's sources.
func (w Workspace) Report(log *proc.Log, start time.Time, gpu string) string {
	compiles := timing.ReadCompiles(w.timingsFile())
	log.AddCompiles(compiles)
	hits := cmp.Or(ccache.Hits(w.stats(), gpu), "not counted")
	if files.Exists(os.DirFS(w.Env.Work), slowRemote) {
		hits += "; the remote was given up as too slow: check it, or raise its operation-timeout"
	}
	log.Result(fmt.Sprintf("built in %.1f s; ccache hits: %s", time.Since(start).Seconds(), hits))
	return "ccache   " + log.Label() + ": " + hits + "\n" + kernelsLine(log.Label(), compiles)
}

// kernelsLine returns the summary's line for GPU code, or "" for a build that has none.
func kernelsLine(label string, compiles []timing.Compile) string {
	var total timing.Kernels
	for _, compile := range compiles {
		total.Compiled += compile.Kernels.Compiled
		total.Reused += compile.Kernels.Reused
	}
	if total == (timing.Kernels{}) {
		return ""
	}
	return fmt.Sprintf("kernels  %s: %d compiled, %d reused, counting each file once for each architecture\n",
		label, total.Compiled, total.Reused)
}

func (w Workspace) stats() string {
	stats, _ := os.ReadFile(w.statsLog()) // there is no log if the user's ccache.conf turns statistics off
	return string(stats)
}

// UnusedLine returns the summary's line for the variables of --cmake-args that no project read, or "" for none.
func UnusedLine(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "unused   " + strings.Join(names, ", ") +
		" in --cmake-args: check the spelling, and that it is for this build\n"
}

// Close explains the build's error, which may be nil, and then removes the build directory. The directory is not an
// output, and would fill Dagger's cache.
func (w Workspace) Close(buildErr error) error {
	explained := w.Explain(buildErr)
	if w.Env.KeepWork {
		return explained
	}
	if explained != nil && w.Env.ShellFile != "" && !errors.Is(explained, syscall.ENOSPC) {
		return errors.Join(explained, w.writeShellFile())
	}
	return errors.Join(explained, os.RemoveAll(w.Dir))
}

// writeShellFile leaves out the remote cache, whose address can hold credentials.
func (w Workspace) writeShellFile() error {
	w.Env.Ccache = nil
	script := shellquote.Join("cd", w.Dir) + "\n"
	for _, variable := range w.Environment("") {
		script += shellquote.Join("export", variable) + "\n"
	}
	return files.Write(w.Env.ShellFile, []byte(script))
}

// Explain gives a failed compile's command as a person would run it, and the job count to try after a lack of memory.
func (w Workspace) Explain(err error) error {
	failure, isCompile := errors.AsType[*cmake.Failure](err)
	wasTriedAlone := false
	if isCompile {
		stripped := launcher.Strip(failure.Command)
		wasTriedAlone = w.Env.Jobs == 0 && stripped != failure.Command
		failure.Command = stripped
	}
	// The disk is no longer full once the build directory is removed.
	err = w.Env.BlameDisk(err)
	switch {
	case !isCompile || !failure.OutOfMemory || errors.Is(err, syscall.ENOSPC):
		return err
	case wasTriedAlone:
		return fmt.Errorf("%w\nthe compiler ran out of memory, even with no other compiler running: "+
			"give the machine, or Dagger's engine, more memory", err)
	case w.Jobs == 1:
		return fmt.Errorf("%w\nthe compiler ran out of memory, even with --jobs 1: "+
			"give the machine, or Dagger's engine, more memory", err)
	}
	return fmt.Errorf("%w\nthe compiler ran out of memory, with %d running at once: run again with --jobs %d; "+
		"what has compiled is in the cache", err, w.Jobs, w.Jobs/2)
}
