// Package container is the Dagger module's front end, without Dagger. It plans each function as plain values, in which
// containers run the command line, one command for each step. Package pipelines applies those values on an engine.
package container

import (
	"context"
	"fmt"
	"path"
	"slices"
)

// Container is an image, some changes to it and at most one command, in the order in which they are applied.
type Container struct {
	// From is an earlier container, without its Volumes and Temps. Image is an address, and Input names the user's
	// container. With none of the three, the container starts empty.
	From         *Container
	Image, Input string

	User string
	// Entrypoint replaces the image's own, unless it is nil.
	Entrypoint []string
	Copies     []Mount
	// PathPrefix goes in front of the image's PATH.
	PathPrefix string
	Env        []Variable
	// Volatile variables are in no cache key.
	Volatile []Variable
	Volumes  []Volume
	Secrets  []Secret
	// Temps are empty directories that no layer keeps.
	Temps   []string
	Mounts  []Mount
	Workdir string

	// Args is all that Dagger's progress shows of the container, so it should say what the command does.
	Args []string
}

// Dependencies lists the containers that c is made from.
func (c *Container) Dependencies() []*Container {
	return Source{From: c.From, Entries: slices.Concat(c.Copies, c.Mounts)}.containers()
}

func (s Source) containers() []*Container {
	var all []*Container
	if s.From != nil {
		all = append(all, s.From)
	}
	for _, entry := range s.Entries {
		all = append(all, entry.containers()...)
	}
	return all
}

// Variable is an environment variable.
type Variable struct{ Name, Value string }

// Secret is a variable whose value Dagger does not show: the user's secret of the name Input, or else Text.
type Secret struct{ Name, Input, Text string }

// Volume is a cache volume at a path.
type Volume struct {
	Name, Path string
	// Locked says that only one command has the volume at a time.
	Locked bool
}

// Mount is a file or a directory at a path.
type Mount struct {
	Path string
	Source
}

// Source is a directory, or a file in that directory.
type Source struct {
	// Input names one of the user's directories or files, or ProgramInput or ModuleInput.
	Input string
	// From, if set, has the directory at the path Root.
	From *Container
	Root string
	// Entries are the content of a new directory, if there is no Input and no From.
	Entries []Mount

	// Name is the path of the source in that directory. It is empty for the directory itself, and for a File that is
	// the Input or has Text.
	Name   string
	IsFile bool
	Text   string
	// Include and Exclude filter a directory.
	Include, Exclude []string
	// Mode is for an empty directory among Entries.
	Mode int
}

// The inputs that are no function's own arguments.
const (
	BaseInput              = "base"
	GitCredentialsInput    = "git-credentials"
	CcacheCredentialsInput = "ccache-credentials"
	// ProgramInput is a static build of kiln for Platform, and ModuleInput is kiln's source.
	ProgramInput = "kiln-program"
	ModuleInput  = "kiln-module"
)

func (c *Container) dir(root string) Source { return Source{From: c, Root: root} }

// file returns a file of a directory. Dagger keys such a file by its content, and a directory by what made it.
func (s Source) file(name string) Source {
	s.Name, s.IsFile = path.Join(s.Name, name), true
	return s
}

func textFile(path, text string) Mount { return Mount{path, Source{IsFile: true, Text: text}} }

// holding returns a new directory with one entry.
func holding(name string, entry Source) Source { return Source{Entries: []Mount{{name, entry}}} }

// Engine evaluates plans. The error for a command that fails is an *ExitError.
type Engine interface {
	Sync(ctx context.Context, c *Container) error
	Stdout(ctx context.Context, c *Container) (string, error)
	Platform(ctx context.Context, c *Container) (string, error)
	// Address fails for a container that was changed after its pull.
	Address(ctx context.Context, c *Container) (string, error)

	// Exists reports whether a directory has an entry of that kind.
	Exists(ctx context.Context, dir Source, name string, kind Kind) (bool, error)
	Glob(ctx context.Context, dir Source, pattern string) ([]string, error)
	Size(ctx context.Context, file Source) (int, error)
	Read(ctx context.Context, file Source) (string, error)
}

// Kind is a kind of entry in a directory.
type Kind int

// The kinds.
const (
	AnyKind Kind = iota
	FileKind
	DirKind
)

// ExitError is the failure of a container's command.
type ExitError struct {
	Code           int
	Stdout, Stderr string
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit code %d\n%s", e.Code, e.Stderr) }
