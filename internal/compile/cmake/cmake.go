// Package cmake configures and builds a CMake project, and reads its targets and cache through CMake's File API.
package cmake

import (
	"context"
	_ "embed"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

//go:embed kiln.cmake
var projectInclude string

// Build is a source directory and the build directory that it is built in.
type Build struct {
	CMake, Ninja string
	Source, Dir  string
	// Options are kiln's arguments for CMake. Some options exist only in other versions of a project, so CMake does not
	// warn when they are unused.
	Options []string
	// UserOptions are the user's arguments. They come last and so override Options. CMake warns when they are unused.
	UserOptions []string
	Env         []string
	// Prelude is CMake code to run right after the project() call.
	Prelude string
}

func (b Build) includePath() string { return filepath.Join(b.Dir, "kiln.cmake") }

// ConfigureCommand returns the command that Configure runs.
func (b Build) ConfigureCommand() proc.Command {
	var names []string
	for _, option := range b.Options {
		name, _, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
		names = append(names, name)
	}
	args := []string{
		b.CMake, "-S", b.Source, "-B", b.Dir, "-G", "Ninja",
		"-DCMAKE_MAKE_PROGRAM=" + b.Ninja, "-DCMAKE_PROJECT_INCLUDE=" + b.includePath(),
	}
	return proc.Command{
		Args: slices.Concat(args, b.Options, b.UserOptions),
		Env:  append(slices.Clip(b.Env), "KILN_OPTIONS="+strings.Join(names, ";")),
	}
}

// CompileCommand returns the command that Compile runs.
func (b Build) CompileCommand(targets []string, jobs int) proc.Command {
	return proc.Command{Env: b.Env, Args: append([]string{b.Ninja, "-C", b.Dir, "-j", strconv.Itoa(jobs)}, targets...)}
}

// Configure generates the build system and returns CMake's description of the project.
func (b Build) Configure(ctx context.Context, log *proc.Log) (*Project, error) {
	if err := files.Write(b.includePath(), []byte(projectInclude+b.Prelude)); err != nil {
		return nil, err
	}
	api := filepath.Join(b.Dir, ".cmake", "api", "v1")
	for _, query := range []string{"codemodel-v2", "cache-v2"} {
		if err := files.Write(filepath.Join(api, "query", query), nil); err != nil {
			return nil, err
		}
	}
	output, err := run(ctx, b.ConfigureCommand(), log)
	if err != nil {
		return nil, err
	}
	project, err := readProject(filepath.Join(api, "reply"), b.Dir)
	if err != nil {
		return nil, err
	}
	list := unusedList.FindStringSubmatch(output)
	if list != nil {
		project.Unused = strings.Fields(list[1])
	}
	return project, nil
}

var unusedList = regexp.MustCompile(`variables were not used by the project:\s*\n((?: {4}\S+\n)+)`)

// Outputs lists the files that a configured build can produce, relative to the build directory.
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

// Compile builds the targets and their dependencies. With no targets, it builds the default targets.
func (b Build) Compile(ctx context.Context, targets []string, jobs int, log *proc.Log) error {
	return Run(ctx, b.CompileCommand(targets, jobs), log)
}

// InstallCommand returns the command that Install runs.
func (b Build) InstallCommand(root string) proc.Command {
	return proc.Command{Env: append(slices.Clip(b.Env), "DESTDIR="+root), Args: []string{b.CMake, "--install", b.Dir}}
}

// Install runs the project's install rules with DESTDIR set to root.
func (b Build) Install(ctx context.Context, root string, log *proc.Log) error {
	return Run(ctx, b.InstallCommand(root), log)
}

// Run runs CMake, Ninja or a program that starts them. If the command fails, the error is a *Failure.
func Run(ctx context.Context, command proc.Command, log *proc.Log) error {
	_, err := run(ctx, command, log)
	return err
}

// RunQuietly is Run without a log.
func RunQuietly(ctx context.Context, command proc.Command) error {
	_, err := run(ctx, command, io.Discard)
	return err
}

func run(ctx context.Context, command proc.Command, log io.Writer) (string, error) {
	output, err := command.Stream(ctx, log)
	if err == nil || ctx.Err() != nil {
		return output, err
	}
	return output, diagnose(command.String(), output, err)
}
