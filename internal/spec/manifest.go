package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/target/toolchain"
)

// Record returns a resolved build of the command as a manifest holds it.
func (c Command) Record(b Build) manifest.Request {
	request := manifest.Request{
		Command:  b.Command,
		AppleSDK: b.AppleSDK,
		OpenMP:   b.OpenMP,
		MPI:      b.MPI,
		Wheels: &manifest.Wheels{
			Revision:       b.Revision,
			Pythons:        []string{},
			ForCUDA12:      b.Wheels.ForCUDA12,
			Wheelhouse:     b.Wheels.HasWheelhouse,
			TorchFromConda: b.Wheels.TorchFromConda,
		},
	}
	// Not only the command's options: a command can also fix a value that it has no flag for.
	for _, option := range slices.Concat(Table, c.Options) {
		if !option.Unrecorded && option.IsSet(&b) {
			option.record(&b, &request)
		}
	}
	if !c.Wheels {
		request.Wheels = nil
		request.Revision = b.Revision
	}
	return request
}

func (o Option) record(b *Build, request *manifest.Request) {
	if o.Record == nil {
		if request.Options == nil {
			request.Options = map[string]json.RawMessage{}
		}
		request.Options[o.Name], _ = json.Marshal(o.Field(b)) // every type of option encodes
		return
	}
	value := o.value(b)
	if words, isWords := value.Interface().(Words); isWords {
		value = reflect.ValueOf(words.List())
	}
	reflect.ValueOf(o.Record(request)).Elem().Set(value)
}

// decodeRequest returns the values that a manifest has for those options.
func decodeRequest(request manifest.Request, options []Option) (Build, error) {
	if request.Wheels == nil {
		request.Wheels = &manifest.Wheels{}
	}
	b := Build{Command: request.Command}
	unknown := maps.Clone(request.Options)
	for _, option := range options {
		switch {
		case option.Unrecorded || option.Field == nil:
		case option.Record != nil:
			option.restore(&request, &b)
		case request.Options[option.Name] != nil:
			if err := json.Unmarshal(request.Options[option.Name], option.Field(&b)); err != nil {
				return b, fmt.Errorf("its option %s is damaged (%w): copy it again from the output", option.Name, err)
			}
			delete(unknown, option.Name)
		}
	}
	if len(unknown) > 0 {
		return b, fmt.Errorf("it has the options %q, which this kiln does not know: upgrade kiln",
			slices.Sorted(maps.Keys(unknown)))
	}
	return b, nil
}

func (o Option) restore(request *manifest.Request, b *Build) {
	recorded := reflect.ValueOf(o.Record(request)).Elem().Interface()
	if words, isWords := o.Field(b).(*Words); isWords {
		*words = JoinWords(recorded.([]string))
		return
	}
	o.Assign(b, recorded)
}

// Recorded returns the resolved build that a manifest records. It is the inverse of Command.Record.
func Recorded(request manifest.Request) (Build, error) {
	b, err := decodeRequest(request, Table)
	b.Revision = request.Revision
	b.AppleSDK = request.AppleSDK
	b.OpenMP = request.OpenMP
	b.MPI = request.MPI
	if request.Wheels != nil {
		b.Revision = request.Wheels.Revision
		b.Wheels.ForCUDA12 = request.Wheels.ForCUDA12
		b.Wheels.HasWheelhouse = request.Wheels.Wheelhouse
		b.Wheels.TorchFromConda = request.Wheels.TorchFromConda
	}
	return b, err
}

// FromManifest returns the options that ask the command for the manifest's build again, apart from the sources.
// A manifest is untrusted, so the result must be resolved like any other build.
func (c Command) FromManifest(m manifest.Manifest) (Build, error) {
	if c.Wheels != (m.Request.Wheels != nil) {
		return Build{}, fmt.Errorf("its request is not one of %s: copy it again from the output", c.Name)
	}
	if m.Tree != nil {
		// A binding takes its target from its tree.
		m.Request.Options = maps.Clone(m.Request.Options)
		delete(m.Request.Options, "libc")
	}
	b, err := decodeRequest(m.Request, c.Options)
	if !c.Wheels {
		b.NoOpenMP = !m.Request.OpenMP
		// The recorded list is complete, so no default backend may be added.
		b.Backends = append(slices.Clone(b.Backends), CPUOnly)
	}
	if _, version, isCUDA := strings.Cut(m.Toolchain.Name, "cuda"); isCUDA {
		b.CUDAVersion = version
	}
	if m.Toolchain.Name == toolchain.System {
		b.Toolchain = System
	}
	return b, err
}
