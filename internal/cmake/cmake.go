// Package cmake configures and builds a project, and asks CMake's File API what it holds.
package cmake

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

//go:embed kiln.cmake
var projectInclude string

// Build is one source directory in one build directory.
type Build struct {
	CMake, Ninja string
	Source, Dir  string
	// Options are kiln's. Some exist only in other versions of a project, so CMake is kept from warning of
	// those that go unused, as it still does for UserOptions. The user's come last, and so win.
	Options, UserOptions []string
	Env                  []string
	// Prelude is CMake code to run right after the project() call.
	Prelude string
}

func (b Build) includePath() string { return filepath.Join(b.Dir, "kiln.cmake") }

// ConfigureCommand is what Configure runs.
func (b Build) ConfigureCommand() proc.Command {
	var names []string
	for _, option := range b.Options {
		name, _, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
		names = append(names, name)
	}
	return proc.Command{Env: append(slices.Clip(b.Env), "KILN_OPTIONS="+strings.Join(names, ";")), Args: slices.Concat([]string{
		b.CMake, "-S", b.Source, "-B", b.Dir, "-G", "Ninja",
		"-DCMAKE_MAKE_PROGRAM=" + b.Ninja, "-DCMAKE_PROJECT_INCLUDE=" + b.includePath(),
	}, b.Options, b.UserOptions)}
}

// CompileCommand is what Compile runs.
func (b Build) CompileCommand(targets []string, jobs int) proc.Command {
	return proc.Command{Env: b.Env, Args: append([]string{b.Ninja, "-C", b.Dir, "-j", strconv.Itoa(jobs)}, targets...)}
}

// Configure generates the build and returns what CMake says of it.
func (b Build) Configure(ctx context.Context, log *proc.Log) (*Project, error) {
	api := filepath.Join(b.Dir, ".cmake", "api", "v1")
	if err := errors.Join(
		files.Write(b.includePath(), []byte(projectInclude+b.Prelude)),
		files.Write(filepath.Join(api, "query", "codemodel-v2"), nil),
		files.Write(filepath.Join(api, "query", "cache-v2"), nil),
	); err != nil {
		return nil, err
	}
	output, err := run(ctx, b.ConfigureCommand(), log)
	if err != nil {
		return nil, err
	}
	project, err := readProject(filepath.Join(api, "reply"), b.Dir)
	if err != nil {
		return nil, err
	}
	if list := unusedList.FindStringSubmatch(output); list != nil {
		project.Unused = strings.Fields(list[1])
	}
	return project, nil
}

var unusedList = regexp.MustCompile(`variables were not used by the project:\s*\n((?: {4}\S+\n)+)`)

// Outputs lists the files that a configured build can make in its directory, by their relative paths.
func (b Build) Outputs(ctx context.Context) ([]string, error) {
	listing, err := proc.Command{Env: b.Env, Args: []string{b.Ninja, "-C", b.Dir, "-t", "targets", "all"}}.Output(ctx)
	var outputs []string
	for line := range strings.Lines(listing) {
		name, _, _ := strings.Cut(line, ": ")
		if filepath.IsLocal(name) {
			outputs = append(outputs, name)
		}
	}
	slices.Sort(outputs)
	return outputs, err
}

// Compile builds the targets, or with none all that is built by default, and what they depend on.
func (b Build) Compile(ctx context.Context, targets []string, jobs int, log *proc.Log) error {
	return Run(ctx, b.CompileCommand(targets, jobs), log)
}

// InstallCommand is what Install runs.
func (b Build) InstallCommand(root string) proc.Command {
	return proc.Command{Env: append(slices.Clip(b.Env), "DESTDIR="+root), Args: []string{b.CMake, "--install", b.Dir}}
}

// Install runs the project's own install, with root in the place of /.
func (b Build) Install(ctx context.Context, root string, log *proc.Log) error {
	return Run(ctx, b.InstallCommand(root), log)
}

// Run runs CMake, Ninja or a program that starts them. If that fails, the error is a Failure.
func Run(ctx context.Context, command proc.Command, log *proc.Log) error {
	_, err := run(ctx, command, log)
	return err
}

func run(ctx context.Context, command proc.Command, log *proc.Log) (string, error) {
	output, err := command.Stream(ctx, log)
	if err == nil || ctx.Err() != nil {
		return output, err
	}
	return output, diagnose(command.String(), output, err)
}
