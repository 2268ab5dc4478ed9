package python

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"dagger/kiln/internal/output/wheel"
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
		err = toml.Unmarshal(data, &p)
	}
	if err != nil {
		return p, fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return p, nil
}

var requirement = regexp.MustCompile(`^\s*([\w.-]+)\s*(?:\[([^\]]*)\])?\s*\(?([^;)@]*)\)?\s*(?:;(.*))?$`)

// dependency is one parsed requirement. versions is empty if any version is allowed.
type dependency struct {
	extras   []string
	versions string
}

// requirementsFor returns the entries that require the named package. It skips entries whose marker excludes x86-64.
func requirementsFor(entries []string, name string) (found []dependency) {
	for _, entry := range entries {
		match := requirement.FindStringSubmatch(entry)
		if match == nil || wheel.Normalize(match[1]) != wheel.Normalize(name) || forOtherArchitecture(match[4]) {
			continue
		}
		found = append(found, dependency{
			extras:   strings.Fields(strings.ReplaceAll(match[2], ",", " ")),
			versions: strings.Join(strings.Fields(match[3]), ""),
		})
	}
	return found
}

func firstConstraint(dependencies []dependency) string {
	for _, d := range dependencies {
		if d.versions != "" {
			return d.versions
		}
	}
	return ""
}

// BuildsWith reports whether a package is among the project's build requirements.
func (p Project) BuildsWith(name string) bool {
	return len(requirementsFor(p.BuildSystem.Requires, name)) > 0
}

// Pin returns the project's version constraint for a package, such as ==2.9.0. Build requirements take precedence over
// dependencies. The second result reports whether the project requires the package at all.
func (p Project) Pin(name string) (string, bool) {
	found := requirementsFor(slices.Concat(p.BuildSystem.Requires, p.Project.Dependencies), name)
	return firstConstraint(found), len(found) > 0
}

// RuntimePin returns the version constraint for a package when the project is installed with an extra. extra may be
// empty. An extra can require other extras: sglang[all] requires sglang[srt], for example.
func (p Project) RuntimePin(name, extra string) string {
	entries := slices.Clone(p.Project.Dependencies)
	extras := []string{extra}
	for i := 0; i < len(extras); i++ {
		if slices.Index(extras, extras[i]) < i {
			continue
		}
		more := p.Project.Extras[extras[i]]
		entries = append(entries, more...)
		for _, self := range requirementsFor(more, p.Project.Name) {
			extras = append(extras, self.extras...)
		}
	}
	found := requirementsFor(entries, name)
	exact := slices.IndexFunc(found, func(d dependency) bool { return IsExact(d.versions) })
	if exact >= 0 {
		return found[exact].versions
	}
	return firstConstraint(found)
}

// IsExact reports whether a pin allows only one release.
func IsExact(pin string) bool { return strings.HasPrefix(pin, "==") && !strings.ContainsAny(pin, ",*") }

var machineMarker = regexp.MustCompile(`platform_machine\s*([=!])=\s*['"](\w+)`)

func forOtherArchitecture(marker string) bool {
	match := machineMarker.FindStringSubmatch(marker)
	return match != nil && (match[1] == "=") != (match[2] == "x86_64")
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
