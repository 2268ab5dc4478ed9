package plan

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/progress"
)

// The hidden commands of kiln that Dagger runs in containers.
const (
	// StepCommand runs the step in StepFile.
	StepCommand = "step"
	// InstallCommand installs one lock.
	InstallCommand = "install"
	// EnvCommand prints the variables of a toolchain, which is given as JSON.
	EnvCommand = "env"
	// LockCommand completes a project's lock, and prints the result as JSON.
	LockCommand = "complete-lock"
	// SDKCommand writes a mirror of Apple's SDK, with which the toolchain can link.
	SDKCommand = "mirror-sdk"
)

// Env describes the machine to the steps. Nothing in it changes their outputs.
type Env struct {
	Cache cache.Dir
	// Work is the work directory.
	Work string
	// Self is the path of this program.
	Self string
	// Jobs is the number of compilers to run at once, or 0 for as many as fit.
	Jobs int
	// KeepWork says that the build directories are kept, each with a compile_commands.json.
	KeepWork bool
	// ShellFile, if set, is where a failed build writes the script that takes a shell into the build's directory, which
	// is then kept.
	ShellFile string
	// Ccache is what ccache.Settings.Env returned.
	Ccache      []string
	Credentials []string
	Log         io.Writer
	// Board is set if Log ends on a terminal.
	Board *progress.Board
}

// Path returns a path in the work directory.
func (e Env) Path(elem ...string) string { return filepath.Join(e.Work, filepath.Join(elem...)) }

// BlameDisk adds to an error that the disk is full, if the disk is nearly full. git and the compilers do not always say
// why they could not write.
func (e Env) BlameDisk(err error) error {
	const nearlyFull = 32 << 20
	var disk syscall.Statfs_t
	if err == nil || errors.Is(err, syscall.ENOSPC) || syscall.Statfs(e.Work, &disk) != nil || disk.Blocks == 0 {
		return err
	}
	free := disk.Bavail * uint64(disk.Bsize)
	if free >= nearlyFull {
		return err
	}
	return fmt.Errorf("%w\n%s has %s free: %w", err, e.Cache.Base(), humanize.Bytes(free), syscall.ENOSPC)
}
