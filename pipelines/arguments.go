package pipelines

import (
	"context"
	"errors"
	"fmt"

	"dagger.io/dagger"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
)

// Arguments has a function's arguments by their options' names. A value is a bool, an int, a string, a []string, a
// *dagger.Directory, a []*dagger.Directory or a *dagger.File.
type Arguments map[string]any

// inputs has the user's directories and files. Dagger has no paths, so a build names each input by the input's option.
// A file is plan.GivenFile in a directory.
type inputs map[string]*dagger.Directory

// decode returns the build that the arguments ask of a command.
func (p Pipeline) decode(command spec.Command, arguments Arguments) (spec.Build, inputs, error) {
	var b spec.Build
	given := inputs{}
	used := 0
	for _, option := range command.Options {
		argument, isGiven := arguments[option.Name]
		if !isGiven || option.CommandLineOnly {
			continue
		}
		used++
		switch value := argument.(type) {
		case *dagger.Directory:
			if value != nil {
				given[option.Name] = value
				option.Assign(&b, option.Name)
			}
		case *dagger.File:
			if value != nil {
				given[option.Name] = p.Client.Directory().WithFile(plan.GivenFile, value)
				option.Assign(&b, option.Name)
			}
		case []*dagger.Directory:
			var names []string
			for i, dir := range value {
				names = append(names, spec.ListItem(option.Name, i))
				given[names[i]] = dir
			}
			option.Assign(&b, names)
		default:
			option.Assign(&b, value)
		}
	}
	if used != len(arguments) {
		return b, nil, fmt.Errorf("%s got an argument that it has no option for: run `make generate`", command.Name)
	}
	return b, given, nil
}

// inspector shows the user's inputs to a resolver, which has no way to return the engine's errors.
type inspector struct {
	inputs inputs
	err    error
}

func (i *inspector) host(ctx context.Context) spec.Host {
	contains := func(input, name string) bool {
		found, err := i.inputs[input].Exists(ctx, name)
		i.err = errors.Join(i.err, err)
		return found
	}
	return spec.Host{
		Platform: string(platform),
		Contains: func(dir spec.Directory, name string) bool { return contains(string(dir), name) },
		IsFile:   func(file spec.File) bool { return contains(string(file), plan.GivenFile) },
	}
}

const noLocalRepository = "a container cannot reach a repository on your disk: " +
	"give its URL, or pass the directory as the source"

// check adds to a build's own problems the problems that only Dagger has.
func (p Pipeline) check(r spec.Resolved, problems spec.Problems, inspected *inspector) error {
	if inspected.err != nil {
		return inspected.err
	}
	for _, checkout := range r.Checkouts {
		if source.IsLocal(checkout.Repo) {
			problems.Addf(checkout.Title, noLocalRepository)
		}
	}
	problems.AddLines(p.checkCcache())
	return problems.Err()
}
