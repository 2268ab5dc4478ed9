package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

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
	// RunField takes the place of Field for an option that changes no build's output.
	RunField func(*Run) any
	// AnyCase says that the value is one of kiln's own names, whose letter case does not matter.
	AnyCase bool
	// HasItems says that a string is a list with commas, which a project file may also write as a list.
	HasItems bool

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

	// Argument, if set, says that the command line takes the value without a flag, and is how its usage shows that.
	Argument string
	// Required says that Dagger refuses a call without the option.
	Required bool
	// CommandLineOnly and DaggerOnly say that the other front end does not have the option.
	CommandLineOnly, DaggerOnly bool
	// Parameter is the Dagger parameter's name in Go, if that is not Name in camel case.
	Parameter string
	// DaggerDefault is the value that Dagger shows and passes for an omitted option. A function cannot tell it from the
	// user's own value, so it suits only an option for which the two mean the same in every build.
	DaggerDefault string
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

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// DaggerName is the option's flag on Dagger, without its dashes.
func (o Option) DaggerName() string {
	return cmp.Or(strings.ToLower(wordStart.ReplaceAllString(o.Parameter, "$1-$2")), o.Name)
}

// In returns a pointer to the option's field in a call.
func (o Option) In(call *Call) any {
	if o.RunField != nil {
		return o.RunField(&call.Run)
	}
	return o.Field(&call.Build)
}

func (o Option) valueIn(call *Call) reflect.Value { return reflect.ValueOf(o.In(call)).Elem() }

// IsIn reports whether the call gives the option a value.
func (o Option) IsIn(call *Call) bool { return !o.valueIn(call).IsZero() }

// Set is Assign for a call.
func (o Option) Set(call *Call, value any) { assign(o.valueIn(call), value) }

// Items returns the option's value in a call as text, and whether the value is a list. A switch has no text.
func (o Option) Items(call *Call) (items []string, isList bool) {
	switch field := o.In(call).(type) {
	case *bool:
		return nil, false
	case *[]string:
		return *field, true
	case *Paths:
		return *field, true
	case *Words:
		return []string{string(JoinWords(field.List()))}, false
	}
	return []string{fmt.Sprint(o.valueIn(call))}, false
}

// The remaining methods are for a Build, in which an option of a Run always has its empty value.

func (o Option) value(b *Build) reflect.Value {
	if o.Field == nil {
		return o.valueIn(&Call{})
	}
	return reflect.ValueOf(o.Field(b)).Elem()
}

// IsSet reports whether the build gives the option a value.
func (o Option) IsSet(b *Build) bool { return !o.value(b).IsZero() }

// Clear gives the option its empty value.
func (o Option) Clear(b *Build) { o.value(b).SetZero() }

// Copy copies the option's value from one build to another.
func (o Option) Copy(to, from *Build) { o.value(to).Set(o.value(from)) }

// Assign sets the option to a bool, an int, a string or a []string, whichever suits the option's type.
func (o Option) Assign(b *Build, value any) { assign(o.value(b), value) }

func assign(field reflect.Value, value any) { field.Set(reflect.ValueOf(value).Convert(field.Type())) }
