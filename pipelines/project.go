package pipelines

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"dagger.io/dagger"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// Init returns the files of a new project.
func (p Pipeline) Init(build, repository string) (*dagger.Directory, error) {
	written, err := project.Init(build, repository)
	dir := p.Client.Directory()
	for _, name := range []string{spec.DefaultProjectFile, project.WorkflowFile} {
		dir = dir.WithNewFile(name, string(written[name]))
	}
	return dir, err
}

// Targets lists a project's targets.
func (p Pipeline) Targets(ctx context.Context, dir *dagger.Directory, file string) (string, error) {
	read, err := readProject(ctx, dir, spec.Build{ProjectFile: file})
	if err != nil {
		return "", err
	}
	return read.List(), nil
}

// readSmall returns nil if there is no such file.
func readSmall(ctx context.Context, dir *dagger.Directory, name string) (*strings.Reader, error) {
	exists, err := dir.Exists(ctx, name)
	if err != nil || !exists {
		return nil, err
	}
	size, err := dir.File(name).Size(ctx)
	if err != nil {
		return nil, err
	}
	if err := project.CheckSize(size); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	text, err := dir.File(name).Contents(ctx)
	return strings.NewReader(text), err
}

func readProject(ctx context.Context, dir *dagger.Directory, flags spec.Build) (*project.Project, error) {
	name := project.Path(flags)
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("--file: %s is outside the project: give its path from the directory of --project", name)
	}
	text, err := readSmall(ctx, dir, name)
	if err != nil {
		return nil, err
	}
	if text == nil {
		return nil, fmt.Errorf("the project has no %s: name the project file with --file, or get one from `init`", name)
	}
	return project.Read(name, text)
}

// BuildProject returns a directory with the output of each named target. If the lock had to be written, the directory
// also has the lock. arguments are for project.Command.
func (p Pipeline) BuildProject(ctx context.Context, dir *dagger.Directory, names []string, arguments Arguments) (
	*dagger.Directory, error,
) {
	flags, _, err := p.decode(project.Command, arguments)
	if err != nil {
		return nil, err
	}
	read, err := readProject(ctx, dir, flags)
	if err != nil {
		return nil, err
	}
	targets, err := read.Select(names)
	if err != nil {
		return nil, err
	}
	plan.PrintNotices(read.Notices...)
	lock, out, err := p.lock(ctx, dir, read, flags.RequiresLock)
	if err != nil {
		return nil, err
	}
	var results project.Results
	for _, target := range targets {
		fmt.Fprintf(os.Stderr, "\ntarget   %s\n", target.Name)
		start := time.Now()
		tree, err := p.buildTarget(ctx, dir, target, flags, lock)
		results = append(results, project.Result{Target: target.Name, Took: time.Since(start), Err: err})
		if err == nil {
			out = out.WithDirectory(target.Name, tree)
		}
	}
	if err := results.Err(); err != nil {
		return nil, fmt.Errorf("%w\n\n%s", err, results.Table())
	}
	fmt.Fprint(os.Stderr, "\n", results.Table())
	return out, nil
}

func (p Pipeline) buildTarget(
	ctx context.Context, dir *dagger.Directory, target project.Target, flags spec.Build, lock *project.Lock,
) (*dagger.Directory, error) {
	if err := checkForDagger(target); err != nil {
		return nil, err
	}
	inspected := &inspector{}
	r, problems := target.Resolve(flags, inspected.projectHost(ctx, dir))
	if err := p.check(r, problems, inspected); err != nil {
		return nil, err
	}
	if err := target.Pin(&r, lock); err != nil {
		return nil, err
	}
	given := inputs{}
	for _, input := range target.Command.Inputs(&r.Build) {
		switch {
		case input.IsFile:
			given[input.Path] = p.Client.Directory().WithFile(plan.GivenFile, dir.File(input.Path))
		case input.IsItem && inspected.exists(ctx, dir, input.Path, dagger.ExistsTypeRegularType):
			given[input.Path] = p.Client.Directory().WithFile(path.Base(input.Path), dir.File(input.Path))
		default:
			given[input.Path] = dir.Directory(input.Path)
		}
	}
	if inspected.err != nil {
		return nil, inspected.err
	}
	return p.run(ctx, target.Command, r, given)
}

// checkForDagger refuses what only the command line can build.
func checkForDagger(target project.Target) error {
	var problems spec.Problems
	if strings.EqualFold(target.Build.Toolchain, spec.System) {
		problems.Addf("toolchain", "a container has no system compilers: drop the key, or use the command line")
	}
	for _, input := range target.Command.Inputs(&target.Build) {
		if !filepath.IsLocal(input.Path) {
			problems.Addf(input.Path, "this is outside the directory of --project: "+
				"pass a directory that has it, and name the project file with --file")
		}
	}
	return problems.Err()
}

// projectHost shows a project's directory to a resolver.
func (i *inspector) projectHost(ctx context.Context, top *dagger.Directory) spec.Host {
	return spec.Host{
		Platform: string(platform),
		Contains: func(dir spec.Directory, name string) bool {
			if name == "." {
				return i.exists(ctx, top, string(dir), dagger.ExistsTypeDirectoryType)
			}
			return i.exists(ctx, top, path.Join(string(dir), name), "")
		},
		IsFile: func(file spec.File) bool { return i.exists(ctx, top, string(file), dagger.ExistsTypeRegularType) },
	}
}

// exists accepts any type if kind is empty.
func (i *inspector) exists(ctx context.Context, dir *dagger.Directory, name string, kind dagger.ExistsType) bool {
	found, err := dir.Exists(ctx, name, dagger.DirectoryExistsOpts{ExpectedType: kind})
	i.err = errors.Join(i.err, err)
	return found
}
