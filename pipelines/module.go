// Package pipelines applies package container's plans on a Dagger engine. It decides nothing.
package pipelines

import (
	"context"
	"sync"
	"time"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/run/container"
	"dagger/kiln/internal/spec"
)

// Module has the settings that hold for every function. Each pointer but Client can be nil.
type Module struct {
	Client                            *dagger.Client
	Base                              *dagger.Container
	GitCredentials, CcacheCredentials *dagger.Secret
	Ccache                            ccache.Settings
}

// Arguments has a function's arguments by their options' names.
type Arguments map[string]any

// Directory calls a function that returns a directory.
func (m Module) Directory(ctx context.Context, function string, arguments Arguments) (*dagger.Directory, error) {
	e, result, err := m.call(ctx, function, arguments)
	if err != nil {
		return nil, err
	}
	return e.directory(result.Directory), nil
}

// Container calls a function that returns a container.
func (m Module) Container(ctx context.Context, function string, arguments Arguments) (*dagger.Container, error) {
	e, result, err := m.call(ctx, function, arguments)
	if err != nil {
		return nil, err
	}
	return e.container(result.Container), nil
}

// Text calls a function that returns text.
func (m Module) Text(ctx context.Context, function string, arguments Arguments) (string, error) {
	_, result, err := m.call(ctx, function, arguments)
	return result.Text, err
}

func (m Module) call(ctx context.Context, function string, arguments Arguments) (engine, container.Result, error) {
	e := engine{client: m.Client, inputs: map[string]any{}, declared: &sync.Map{}}
	request := container.Request{Function: function, Arguments: e.takeInputs(arguments), Ccache: m.Ccache}
	program, err := ownProgram(m.Client)
	if err != nil {
		return e, container.Result{}, err
	}
	addInput(e, container.ProgramInput, program)
	addInput(e, container.ModuleInput, m.Client.CurrentModule().Source())
	addInput(e, container.BaseInput, m.Base)
	addInput(e, container.GitCredentialsInput, m.GitCredentials)
	addInput(e, container.CcacheCredentialsInput, m.CcacheCredentials)
	platform, err := m.Client.DefaultPlatform(hidden(ctx))
	if err != nil {
		return e, container.Result{}, err
	}
	request.Settings = container.Settings{
		Inputs: map[string]bool{}, EnginePlatform: string(platform), Stamp: time.Now().Format(time.RFC3339Nano),
	}
	for name := range e.inputs {
		request.Inputs[name] = true
	}
	result, err := container.Call(ctx, e, request)
	return e, result, err
}

// addInput returns the name, or "" for nil.
func addInput[Object any](e engine, name string, object *Object) string {
	if object == nil {
		return ""
	}
	e.inputs[name] = object
	return name
}

// takeInputs returns the arguments with the name of an input in place of each directory and file.
func (e engine) takeInputs(arguments Arguments) map[string]any {
	plain := map[string]any{}
	for name, argument := range arguments {
		switch value := argument.(type) {
		case *dagger.Directory:
			plain[name] = addInput(e, name, value)
		case *dagger.File:
			plain[name] = addInput(e, name, value)
		case []*dagger.Directory:
			var names []string
			for i, dir := range value {
				names = append(names, addInput(e, spec.ListItem(name, i), dir))
			}
			plain[name] = names
		default:
			plain[name] = value
		}
	}
	return plain
}
