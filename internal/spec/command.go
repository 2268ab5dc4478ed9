package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Command is the part of a command that both front ends show.
type Command struct {
	// Name is the name of the command. The name of a subcommand has two words.
	Name string
	// DaggerName is the name of the Dagger function, if that is not Name.
	DaggerName string
	// Summary is one line of help, and Example has some command lines.
	Summary, Example string
	Options          []Option
	// Wheels says that the command builds wheels, or builds from a wheel.
	Wheels bool
}

// Option returns the command's option of that name.
func (c Command) Option(name string) (Option, bool) {
	i := slices.IndexFunc(c.Options, func(option Option) bool { return option.Name == name })
	if i < 0 {
		return Option{}, false
	}
	return c.Options[i], true
}

// AddFlags adds the command line's flags, which decode into the call. A flag also has the name that it has on Dagger.
func (c Command) AddFlags(flags *pflag.FlagSet, call *Call) {
	names := map[string]string{}
	for _, option := range c.Options {
		if option.Argument != "" || option.DaggerOnly {
			continue
		}
		names[option.DaggerName()] = option.Name
		name, short, usage := option.Name, option.Short, option.Usage()
		switch field := option.In(call).(type) {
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
			flags.StringArrayVarP((*[]string)(field), name, short, nil, usage)
		default:
			panic(fmt.Sprintf("option %s has the unsupported type %T", name, field))
		}
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(names[name], name))
	})
}

// Arguments lists the options that the command line takes without a flag, in order.
func (c Command) Arguments() []Option {
	return slices.DeleteFunc(slices.Clone(c.Options), func(option Option) bool { return option.Argument == "" })
}

// Words returns the flags and the arguments that decode to the call, for the command line.
func (c Command) Words(call Call) []string {
	var flags, arguments []string
	for _, option := range c.Options {
		if option.DaggerOnly || option.valueIn(&call).IsZero() {
			continue
		}
		values, isList := option.Items(&call)
		_, isPaths := option.In(&call).(*Paths)
		switch {
		case option.Argument != "":
			arguments = append(arguments, values...)
		case values == nil:
			flags = append(flags, option.Flag())
		case isPaths:
			for _, value := range values {
				flags = append(flags, option.Flag(), value)
			}
		case isList:
			flags = append(flags, option.Flag(), strings.Join(values, ","))
		default:
			flags = append(flags, option.Flag(), values[0])
		}
	}
	if arguments == nil {
		return flags
	}
	return slices.Concat(flags, []string{"--"}, arguments)
}
