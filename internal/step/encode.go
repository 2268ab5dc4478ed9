package step

import (
	"encoding/json"
	"fmt"
	"reflect"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/assemble"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/cmakebuild"
	"dagger/kiln/internal/step/nodebuild"
	"dagger/kiln/internal/step/partial"
	"dagger/kiln/internal/step/pybuild"
)

// kinds has a value of each kind of step.
var kinds = []plan.Step{
	&checkout.Pin{}, &checkout.Copy{}, &checkout.Versions{}, &checkout.Compare{},
	&cmakebuild.Compile{}, &partial.Shard{}, &partial.Estimate{},
	&pybuild.HostTools{}, &pybuild.Build{}, &pybuild.Download{}, &nodebuild.Build{},
	&assemble.Tree{}, &assemble.Wheels{},
}

// encoded is the form in which Dagger passes a step to a container.
type encoded[Step any] struct {
	Kind string `json:"kind"`
	Step Step   `json:"step"`
}

func typeOf(step plan.Step) reflect.Type { return reflect.TypeOf(step).Elem() }

// Encode returns a step as JSON.
func Encode(step plan.Step) ([]byte, error) {
	return json.Marshal(encoded[plan.Step]{Kind: typeOf(step).String(), Step: step})
}

// Decode is the inverse of Encode.
func Decode(data []byte) (plan.Step, error) {
	var content encoded[json.RawMessage]
	if err := json.Unmarshal(data, &content); err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if typeOf(kind).String() == content.Kind {
			step := reflect.New(typeOf(kind)).Interface().(plan.Step)
			return step, json.Unmarshal(content.Step, step)
		}
	}
	return nil, fmt.Errorf("unknown kind of step %q", content.Kind)
}
