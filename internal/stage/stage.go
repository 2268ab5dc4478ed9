// Package stage holds the steps of a build. The command line runs them in one work directory; Dagger runs each in a
// container of its own, with only its Inputs mounted. A stage's JSON and its inputs are its key in Dagger's cache,
// so they hold only what changes its outputs.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
)

// Command is the hidden command of kiln that runs one stage, given as JSON.
const Command = "stage"

// The hidden commands of kiln that install one lock, and that print the variables of a toolchain, given as JSON.
const (
	InstallCommand = "install"
	EnvCommand     = "env"
)

// These pass --jobs, and ccache.Settings as JSON, to that command, outside the stage's key.
const (
	JobsVariable   = "KILN_JOBS"
	CcacheVariable = "KILN_CCACHE"
)

// Dirs of the work directory through which the stages hand on their results.
const (
	// GGMLSource is the one ggml that all engines are built on.
	GGMLSource = "src/ggml"
	// MaxName holds the GGML_MAX_NAME that an engine needs, apart from its source, so that ggml's stage sees only that.
	MaxName = "max-name"
	// Slots is shared by stages that run side by side, to keep to one job count.
	Slots = "slots"
	// Tree is the finished tree.
	Tree = "tree"
)

// MacOSSDK stands in the place of an engine's name for the user's copy of Apple's SDK.
const MacOSSDK = "macos-sdk"

// Given is the user's own directory, which is only read.
func Given(engine string) string { return "given/" + engine }

// Pin holds the commit that a ref was resolved to.
func Pin(engine string) string { return "pins/" + engine }

// Source is the build's private copy of a source.
func Source(engine string) string { return "src/" + engine }

// Origin says where that copy came from.
func Origin(engine string) string { return "origins/" + engine }

// Part is an engine's share of the tree.
func Part(engine string) string { return "parts/" + engine }

// Stage is one step. Exactly one of its actions is set.
type Stage struct {
	Name string `json:"name"`
	// Inputs and Outputs are directories of the work directory.
	Inputs  []string `json:"inputs,omitempty"`
	Outputs []string `json:"outputs"`

	Resolve  *Resolve  `json:"resolve,omitempty"`
	Checkout *Checkout `json:"checkout,omitempty"`
	Versions *Versions `json:"versions,omitempty"`
	Compile  *Compile  `json:"compile,omitempty"`
	Assemble *Assemble `json:"assemble,omitempty"`

	HostTools *HostTools `json:"hostTools,omitempty"`
	Wheels    *Wheels    `json:"wheels,omitempty"`
	Download  *Download  `json:"download,omitempty"`
	Collect   *Collect   `json:"collect,omitempty"`
}

// Locks lists, as toolchain.Spec.Ref does, what must be installed for the stage, in the order in which stages are most likely to share it.
func (s Stage) Locks() []string {
	switch {
	case s.Compile != nil:
		return s.Compile.Toolchain.Locks()
	case s.Assemble != nil:
		return ConsumerLocks(s.Assemble.Toolchain)
	case s.HostTools != nil:
		return s.HostTools.toolchain().Locks()
	case s.Wheels != nil:
		var kit []string
		for _, name := range s.Wheels.kitNames() {
			kit = append(kit, s.Wheels.Toolchain.Ref(name))
		}
		return slices.Concat(s.Wheels.Toolchain.Locks(), kit[1:], kit[:1])
	case s.Download != nil:
		return []string{s.Download.Toolchain.Ref(s.Download.lock())}
	}
	return nil
}

// Env is what stages need of the machine that they run on. None of it changes their outputs.
type Env struct {
	Cache cache.Dir
	Work  string
	// Self is the path of this program.
	Self string
	// Jobs is the number of compilers to run at once, or 0 for as many as fit.
	Jobs int
	// Ccache is what ccache.Settings.Env returned.
	Ccache      []string
	Credentials []string
	Log         io.Writer
}

func (e Env) path(elem ...string) string { return filepath.Join(e.Work, filepath.Join(elem...)) }

func (e Env) git(engine string, log *proc.Log) source.Git {
	return source.Git{Cache: e.Cache.Git(), Sparse: recipe.Get(engine).Sparse, Credentials: e.Credentials, FirstDelay: time.Second, Log: log}
}

// Run does the stage's work.
func (s Stage) Run(ctx context.Context, env Env) error {
	log := proc.NewLog(env.Log, s.Name)
	var err error
	switch {
	case s.Resolve != nil:
		err = s.Resolve.run(ctx, env, log)
	case s.Checkout != nil:
		err = s.Checkout.run(ctx, env, log)
	case s.Versions != nil:
		err = s.Versions.run(env, log)
	case s.Compile != nil:
		err = s.Compile.run(ctx, env, log)
	case s.Assemble != nil:
		err = s.Assemble.run(ctx, env, log)
	case s.HostTools != nil:
		err = s.HostTools.run(ctx, env, log)
	case s.Wheels != nil:
		err = s.Wheels.run(ctx, env, log)
	case s.Download != nil:
		err = s.Download.run(ctx, env, log)
	case s.Collect != nil:
		err = s.Collect.run(ctx, env, log)
	default:
		err = errors.New("it has no action")
	}
	if err != nil {
		return &Error{Stage: s.Name, Err: env.blameDisk(err)}
	}
	return nil
}

// Error is the failure of a stage.
type Error struct {
	Stage string
	Err   error
}

func (e *Error) Error() string {
	return fmt.Sprintf("stage %s failed\n  %s", e.Stage, strings.ReplaceAll(e.Err.Error(), "\n", "\n  "))
}

func (e *Error) Unwrap() error { return e.Err }
