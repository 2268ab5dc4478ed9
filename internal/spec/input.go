package spec

import (
	"fmt"
	"slices"
)

// The names of the inputs that are not an engine's source.
const (
	MacOSSDKInput   = "macos-sdk"
	WebUIInput      = "web-ui"
	WheelhouseInput = "wheelhouse"
	WheelInput      = "wheel"
	TreeInput       = "tree"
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
		if option.Field == nil {
			continue
		}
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
