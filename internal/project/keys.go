package project

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/spec"
)

// buildKey chooses a target's command.
const buildKey = "build"

// runnerKey names the runner on which CI builds a target for macOS, with Xcode.
const runnerKey = "runner"

// targetCommands lists the commands that a target can choose.
func targetCommands() []engine.Command {
	isBinding := func(command engine.Command) bool { return command.Name == engine.BindingCommand }
	return slices.DeleteFunc(slices.Clone(registry.Builds), isBinding)
}

// keyOf returns an option's key, which is the flag's name except for the patches.
func keyOf(option spec.Option) string {
	if _, isPaths := option.In(&spec.Call{}).(*spec.Paths); isPaths {
		return option.Name + "es"
	}
	return option.Name
}

func isRunOption(name string) bool {
	return name == spec.OutputOptions[0].Name ||
		slices.ContainsFunc(spec.RunOptions, func(option spec.Option) bool { return option.Name == name })
}

// optionsOf lists the options that a target of the command can set.
func optionsOf(command engine.Command) []spec.Option {
	return slices.DeleteFunc(slices.Clone(command.Options), func(o spec.Option) bool { return isRunOption(o.Name) })
}

// allOptions lists the options of any command, each name once.
func allOptions() []spec.Option {
	var all []spec.Option
	for _, command := range targetCommands() {
		for _, option := range optionsOf(command) {
			if !slices.ContainsFunc(all, func(known spec.Option) bool { return known.Name == option.Name }) {
				all = append(all, option)
			}
		}
	}
	return all
}

func keysOf(options []spec.Option) []string {
	var keys []string
	for _, option := range options {
		keys = append(keys, keyOf(option))
	}
	return keys
}

func findOption(options []spec.Option, key string) (spec.Option, bool) {
	i := slices.IndexFunc(options, func(option spec.Option) bool { return keyOf(option) == key })
	if i < 0 {
		return spec.Option{}, false
	}
	return options[i], true
}

func engineNames() []string {
	var names []string
	for _, one := range registry.Engines {
		if one.Upstream().Name != engine.BindingName {
			names = append(names, one.Upstream().Name)
		}
	}
	return names
}

// sourceOptions lists the options that an engine's table of sources can set.
func sourceOptions(engineName string) []spec.Option {
	return spec.SourceOptions(registry.Engines.Get(engineName).Upstream().Source(""))
}

const commandPrefix = "build-"

// buildNames lists the values of buildKey.
func buildNames() []string {
	var names []string
	for _, command := range targetCommands() {
		names = append(names, strings.TrimPrefix(command.Name, commandPrefix))
	}
	return names
}

// assign sets an option to the node's value. Relative paths start at dir.
func (n node) assign(option spec.Option, b *spec.Build, dir string) {
	n.assignTo(option.Field(b), option, dir)
}

func (n node) assignTo(field any, option spec.Option, dir string) {
	switch field := field.(type) {
	case *bool:
		value, isBool := n.value.(bool)
		if !isBool {
			n.failf("%s must be true or false, without quotes", n.key())
		}
		*field = value
	case *int:
		value, isInt := n.value.(int64)
		if !isInt {
			n.failf("%s must be a whole number, without quotes", n.key())
		}
		*field = int(value)
	case *string:
		if option.HasItems {
			*field = strings.Join(n.list(), ",")
		} else {
			*field = n.text(n.value)
		}
	case *[]string:
		*field = n.list()
	case *spec.Words:
		*field = n.words()
	case *spec.Directory:
		*field = spec.Directory(inDir(dir, n.text(n.value)))
	case *spec.File:
		*field = spec.File(inDir(dir, n.text(n.value)))
	case *spec.Paths:
		*field = nil
		for _, path := range n.list() {
			*field = append(*field, inDir(dir, path))
		}
	}
}

// text takes a whole number as text. It refuses any other number, because 3.10 would become 3.1.
func (n node) text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case int64:
		return fmt.Sprint(value)
	case []any:
		n.failf("%s takes one value, and not a list: write it as text in quotes", n.key())
	default:
		n.failf("%s takes text: put the value in quotes", n.key())
	}
	return ""
}

// list takes one value as a list of one.
func (n node) list() []string {
	values, isList := n.value.([]any)
	if !isList {
		values = []any{n.value}
	}
	var items []string
	for _, value := range values {
		items = append(items, n.text(value))
	}
	return items
}

// words takes a list of arguments, or one string with a shell's quoting.
func (n node) words() spec.Words {
	if _, isList := n.value.([]any); isList {
		return spec.JoinWords(n.list())
	}
	// TOML keeps the line ends inside a string of several lines.
	return spec.Words(strings.ReplaceAll(n.text(n.value), "\r\n", "\n"))
}

func inDir(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
