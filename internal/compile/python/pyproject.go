package python

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"dagger/kiln/internal/sys/files"
)

// Project is the part of a pyproject.toml that kiln reads.
type Project struct {
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	Project     struct {
		Name, Version string
		Dependencies  []string
		Extras        map[string][]string `toml:"optional-dependencies"`
	}
}

// ReadProject reads the pyproject file with the given name from a source tree.
func ReadProject(fsys fs.FS, name string) (p Project, err error) {
	data, err := fs.ReadFile(fsys, name)
	if err == nil {
		err = toml.NewDecoder(files.DecodeText(bytes.NewReader(data))).Decode(&p)
	}
	if err != nil {
		return p, fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return p, nil
}

func firstConstraint(dependencies []dependency) string {
	for _, d := range dependencies {
		if d.Versions != "" {
			return d.Versions
		}
	}
	return ""
}

// BuildsWith reports whether a package is among the project's build requirements, under any marker.
func (p Project) BuildsWith(name string) bool { return len(naming(p.BuildSystem.Requires, name)) > 0 }

// Requires reports whether a package is among the project's build requirements or dependencies, under any marker.
func (p Project) Requires(name string) bool {
	return p.BuildsWith(name) || len(naming(p.Project.Dependencies, name)) > 0
}

// Pin returns the project's version constraint for a package, such as ==2.9.0. Build requirements take precedence over
// dependencies. The second result reports whether any requirement for the package applies to the interpreter.
func (p Project) Pin(ctx context.Context, i Interpreter, name string) (string, bool, error) {
	found, err := i.requirementsFor(ctx, slices.Concat(p.BuildSystem.Requires, p.Project.Dependencies), name, "")
	return firstConstraint(found), len(found) > 0, err
}

// RuntimePin returns the version constraint for a package when the project is installed with an extra. extra may be
// empty. An extra can require other extras: sglang[all] requires sglang[srt], for example.
func (p Project) RuntimePin(ctx context.Context, i Interpreter, name, extra string) (string, error) {
	found, err := i.requirementsFor(ctx, p.Project.Dependencies, name, extra)
	if err != nil {
		return "", err
	}
	extras := []string{extra}
	for n := 0; n < len(extras); n++ {
		if slices.Index(extras, extras[n]) < n {
			continue
		}
		entries := p.Project.Extras[extras[n]]
		more, err := i.requirementsFor(ctx, entries, name, extras[n])
		if err != nil {
			return "", err
		}
		found = append(found, more...)
		selves, err := i.requirementsFor(ctx, entries, p.Project.Name, extras[n])
		if err != nil {
			return "", err
		}
		for _, self := range selves {
			extras = append(extras, self.Extras...)
		}
	}
	exact := slices.IndexFunc(found, func(d dependency) bool { return IsExact(d.Versions) })
	if exact >= 0 {
		return found[exact].Versions, nil
	}
	return firstConstraint(found), nil
}

// IsExact reports whether a pin allows only one release.
func IsExact(pin string) bool { return strings.HasPrefix(pin, "==") && !strings.ContainsAny(pin, ",*") }

// MakeUTF8 saves a pyproject.toml without a byte order mark, which Python's TOML parser refuses. It does nothing if the
// file is absent.
func MakeUTF8(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	text, err := io.ReadAll(files.DecodeText(bytes.NewReader(data)))
	if err != nil || bytes.Equal(text, data) {
		return err
	}
	return files.Replace(path, text)
}

// SetField changes a field of the [project] table in a pyproject.toml, and does nothing if the field is absent. The
// file must be edited because a value in that table overrides any value from the build's environment.
func SetField(path, field, value string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var document map[string]any
	if err := toml.Unmarshal(data, &document); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	project, _ := document["project"].(map[string]any)
	old, exists := project[field]
	if !exists || old == value {
		return nil
	}
	project[field] = value
	data, err = toml.Marshal(document)
	if err != nil {
		return err
	}
	return files.Write(path, data)
}
