package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/pflag"

	"dagger/kiln/internal/output/manifest"
)

// Option is one row of the option table. The row becomes a flag of the command line, a parameter of the Dagger
// functions and an entry in the manifest.
type Option struct {
	// Name is the flag without its dashes, and Short is its one-letter form.
	Name, Short string
	// Help is one or more sentences. Default says in words what an empty value means.
	Help, Default string
	// Field returns a pointer to the option's field. The field's type is the option's type: bool, int, string,
	// []string, Words, Directory, File or Paths.
	Field func(*Build) any
	// AnyCase says that the value is one of kiln's own names, whose letter case does not matter.
	AnyCase bool

	// Record returns a pointer to the option's own field in a manifest. Without Record, a manifest has the option among
	// its Options. Unrecorded says that a manifest leaves the option out, because the option describes the machine or
	// the run, or is short for another option.
	Record     func(*manifest.Request) any
	Unrecorded bool

	// Sets maps each CMake variable that the option controls to the option's value that sets the variable, if one value
	// does. --cmake-args may not set these variables: the manifest would be untrue, or the steps would disagree.
	Sets map[string]string
	// ImpliedBy, for a switch, says which other options turn the switch on.
	ImpliedBy string

	// CommandLineOnly says that the Dagger functions do not have the option.
	CommandLineOnly bool
	// Parameter is the Dagger parameter's name in Go, if that is not Name in camel case.
	Parameter string
	// Ignore lists what Dagger does not upload of a Directory.
	Ignore []string
	// Input is the name under which the steps see a Directory, a File or Paths, if that is not Name.
	Input string
}

// Usage is the option's whole help.
func (o Option) Usage() string {
	if o.Default == "" {
		return o.Help
	}
	return o.Help + " Default: " + o.Default
}

// Flag is the option as messages spell it.
func (o Option) Flag() string {
	if o.Name == outputName {
		return "-" + o.Short
	}
	return "--" + o.Name
}

// InputName is the name under which the steps see a Directory or a File.
func (o Option) InputName() string { return cmp.Or(o.Input, o.Name) }

func (o Option) value(b *Build) reflect.Value { return reflect.ValueOf(o.Field(b)).Elem() }

// IsSet reports whether the build gives the option a value.
func (o Option) IsSet(b *Build) bool { return !o.value(b).IsZero() }

// Clear gives the option its empty value.
func (o Option) Clear(b *Build) { o.value(b).SetZero() }

// Copy copies the option's value from one build to another.
func (o Option) Copy(to, from *Build) { o.value(to).Set(o.value(from)) }

// Assign sets the option to a bool, an int, a string or a []string, whichever suits the option's type.
func (o Option) Assign(b *Build, value any) {
	field := o.value(b)
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
}

// Command is the part of a command that both front ends show.
type Command struct {
	// Name is the name of the command and of the Dagger function.
	Name string
	// Summary is one line of help, and Example has some command lines.
	Summary, Example string
	Options          []Option
	// Wheels says that the command builds wheels, or builds from a wheel.
	Wheels bool
}

// AddFlags adds a flag for each of the command's options. The flags decode into b.
func (c Command) AddFlags(flags *pflag.FlagSet, b *Build) {
	for _, option := range c.Options {
		name, short, usage := option.Name, option.Short, option.Usage()
		switch field := option.Field(b).(type) {
		case *bool:
			flags.BoolVarP(field, name, short, false, usage)
		case *int:
			flags.IntVarP(field, name, short, 0, usage)
		case *string:
			flags.StringVarP(field, name, short, "", usage)
		case *[]string:
			flags.StringSliceVarP(field, name, short, nil, usage)
		case *Words:
			flags.VarP(field, name, short, usage)
		case *Directory:
			flags.StringVarP((*string)(field), name, short, "", usage)
		case *File:
			flags.StringVarP((*string)(field), name, short, "", usage)
		case *Paths:
			flags.StringSliceVarP((*[]string)(field), name, short, nil, usage)
		default:
			panic(fmt.Sprintf("option %s has the unsupported type %T", name, field))
		}
	}
}

// The names of the inputs that are not an engine's source.
const (
	MacOSSDKInput   = "macos-sdk"
	WebUIInput      = "web-ui"
	WheelhouseInput = "wheelhouse"
	WheelInput      = "wheel"
)

// PatchInput is the name of the input that has an engine's patches.
func PatchInput(engine string) string { return engine + "-patch" }

// ListItem is the name of the input for one of some Paths.
func ListItem(list string, i int) string { return fmt.Sprint(list, "-", i) }

// Input is one of the user's directories or files.
type Input struct {
	// Name is an engine's name, one of the constants above, or a ListItem.
	Name   string
	Path   string
	IsFile bool
	// IsItem says that the input is one of some Paths.
	IsItem bool
}

// Inputs lists the directories and files that the build gives to the command's options.
func (c Command) Inputs(b *Build) []Input {
	var inputs []Input
	for _, option := range c.Options {
		switch field := option.Field(b).(type) {
		case *Directory:
			inputs = append(inputs, Input{Name: option.InputName(), Path: string(*field)})
		case *File:
			inputs = append(inputs, Input{Name: option.InputName(), Path: string(*field), IsFile: true})
		case *Paths:
			for i, path := range *field {
				inputs = append(inputs, Input{Name: ListItem(option.InputName(), i), Path: path, IsItem: true})
			}
		}
	}
	return slices.DeleteFunc(inputs, func(input Input) bool { return input.Path == "" })
}
