package container

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
)

// Function is a command as the module has it. `make generate` writes a Go method for each.
type Function struct {
	spec.Command
	// Returns names the field of Result that the function sets.
	Returns string
	// Cache is the value of Dagger's +cache, or empty for the default of a week.
	Cache string

	do func(*session, context.Context, spec.Command, spec.Call) (Result, error)
}

// Result is what a function returns.
type Result struct {
	Directory Source
	Container *Container
	Text      string
}

// The values of Function.Returns and Function.Cache.
const (
	returnsDirectory, returnsContainer, returnsText = "Directory", "Container", "Text"
	// A ref can move between sessions, so no build is cached for longer.
	perSession, never = "session", "never"
)

// Functions lists the module's functions.
var Functions = append(buildFunctions(), []Function{
	{run.InitCommand, returnsDirectory, never, (*session).initProject},
	{run.ProjectCommand, returnsDirectory, perSession, (*session).buildProject},
	{run.UpdateCommand, returnsDirectory, never, (*session).update},
	{run.TargetsCommand, returnsText, "", (*session).targets},
	{run.MatrixCommand, returnsText, "", (*session).matrix},
	{run.PackageCommand, returnsDirectory, "", (*session).tool},
	{run.DiffCommand, returnsText, "", (*session).diff},
	{run.VerifyCommand, returnsText, "", (*session).verify},
	{replay.Command, returnsText, perSession, (*session).reproduce},
	{registry.Toolchain.Command, returnsContainer, perSession, (*session).shell},
	{run.RuntimeCommand, returnsContainer, "", (*session).runtime},
	{run.VersionCommand, returnsText, "", (*session).version},
	{run.ShowCommand, returnsText, never, (*session).cacheTool},
	{run.PruneCommand, returnsText, never, (*session).cacheTool},
	{run.ExportCommand, returnsDirectory, never, (*session).cacheTool},
	{run.LoadCommand, returnsText, never, (*session).cacheTool},
	{run.KeyCommand, returnsText, "", (*session).tool},
}...)

func buildFunctions() []Function {
	var functions []Function
	for _, command := range registry.Builds {
		functions = append(functions, Function{command.Command, returnsDirectory, perSession, (*session).buildEngine})
	}
	return functions
}

// Request is one call of a function.
type Request struct {
	Settings
	// Function is the command's name.
	Function string
	// Arguments has the values by their options' names. A directory or a file is the name of its input, and a list of
	// directories is a list of such names.
	Arguments map[string]any
	Ccache    ccache.Settings
}

// Call runs a function.
func Call(ctx context.Context, engine Engine, request Request) (Result, error) {
	i := slices.IndexFunc(Functions, func(f Function) bool { return f.Name == request.Function })
	if i < 0 {
		return Result{}, fmt.Errorf("unknown function %q: run `make generate`", request.Function)
	}
	f := Functions[i]
	s, call, err := newSession(engine, f.Command, request)
	if err == nil && s.Inputs[BaseInput] {
		s.base, err = baseForToolchains(ctx, engine, s.base)
	}
	if err != nil {
		return Result{}, err
	}
	result, err := f.do(s, ctx, f.Command, call)
	return result, respell(f.Command, cmp.Or(err, s.err))
}

func newSession(engine Engine, command spec.Command, request Request) (*session, spec.Call, error) {
	s := &session{Planner: NewPlanner(request.Settings), engine: engine, arguments: map[string]bool{}}
	s.built = map[string]Source{}
	call := spec.Call{Run: spec.Run{Ccache: request.Ccache}}
	for name, value := range request.Arguments {
		option, isKnown := command.Option(name)
		if !isKnown {
			return s, call, fmt.Errorf("%s has no option %s: run `make generate`", command.Name, name)
		}
		option.Set(&call, value)
		switch field := option.In(&call).(type) {
		case *spec.File:
			s.arguments[string(*field)] = true
		case *spec.Directory:
			s.arguments[string(*field)] = false
		case *spec.Paths:
			for _, item := range *field {
				s.arguments[item] = false
			}
		}
	}
	delete(s.arguments, "")
	_, readsProject := command.Option(spec.ProjectDir)
	switch command.Name {
	case run.MatrixCommand.Name:
		readsProject = call.Run.Project.File != ""
	case registry.Toolchain.Name:
		readsProject = call.Run.Project.Target != ""
	}
	if readsProject && call.Run.Project.Dir == "" {
		return s, call, fmt.Errorf("a function sees only the directories that it is given: "+
			"name the project's, as in `dagger call %s --project .`", command.Name)
	}
	return s, call, nil
}
