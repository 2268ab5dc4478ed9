// Package timing records where the time of a build goes, for --timings and for the time left.
package timing

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"time"
)

// Step is the timing of one step, or of one project in a step that configures several projects.
type Step struct {
	Name     string        `json:"name"`
	Start    time.Time     `json:"start"`
	Took     time.Duration `json:"took"`
	Phases   []Phase       `json:"phases,omitempty"`
	Compiles []Compile     `json:"compiles,omitempty"`
}

// Phase is a part of a step, such as configuring.
type Phase struct {
	Name string        `json:"name"`
	Took time.Duration `json:"took"`
}

// Compile is one run of a compiler through ccache.
type Compile struct {
	Object   string `json:"object"`
	Source   string `json:"source"`
	Language string `json:"language"`
	// Took leaves out the wait for a core and for memory.
	Took time.Duration `json:"took"`
	CPU  time.Duration `json:"cpu"`
	// Memory is the peak of the compile's largest process, in bytes.
	Memory  int64   `json:"memory"`
	Kernels Kernels `json:"kernels,omitzero"`
}

// Kernels counts GPU code. One kernel is the code of one source file for one architecture.
type Kernels struct {
	Compiled int `json:"compiled"`
	Reused   int `json:"reused"`
}

// Append adds the compile to a file. Several processes can append to one file at once.
func (c Compile) Append(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	err = json.NewEncoder(file).Encode(c)
	return errors.Join(err, file.Close())
}

// ReadCompiles returns the compiles that have been appended to a file so far. The file need not exist yet.
func ReadCompiles(path string) []Compile {
	data, _ := os.ReadFile(path)
	var compiles []Compile
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var compile Compile
		if decoder.Decode(&compile) != nil {
			return compiles
		}
		compiles = append(compiles, compile)
	}
}
