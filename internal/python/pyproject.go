package python

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/wheel"
)

// Project is what kiln reads of a pyproject.toml.
type Project struct {
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	Project     struct {
		Name, Version string
		Dependencies  []string
		Extras        map[string][]string `toml:"optional-dependencies"`
	}
}

// ReadProject reads one of a source's pyproject files.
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

// dependency is one entry of a list of requirements. versions is empty if any will do.
type dependency struct {
	extras   []string
	versions string
}

// named returns the entries for a package. An entry for another machine than x86-64 is passed over.
func named(entries []string, name string) (found []dependency) {
	for _, entry := range entries {
		match := requirement.FindStringSubmatch(entry)
		if match == nil || wheel.Normalize(match[1]) != wheel.Normalize(name) || forOtherMachine(match[4]) {
			continue
		}
		found = append(found, dependency{
			extras:   strings.Fields(strings.ReplaceAll(match[2], ",", " ")),
			versions: strings.Join(strings.Fields(match[3]), ""),
		})
	}
	return found
}

func firstPin(dependencies []dependency) string {
	for _, d := range dependencies {
		if d.versions != "" {
			return d.versions
		}
	}
	return ""
}

// BuildsWith reports whether a package is among the project's build requirements.
func (p Project) BuildsWith(name string) bool { return len(named(p.BuildSystem.Requires, name)) > 0 }

// Pin returns the versions of a package that the project is built with or else depends on, such as ==2.9.0.
// It reports whether the project names the package at all.
func (p Project) Pin(name string) (string, bool) {
	found := named(slices.Concat(p.BuildSystem.Requires, p.Project.Dependencies), name)
	return firstPin(found), len(found) > 0
}

// RuntimePin returns the versions of a package that the project needs when it is installed with an extra, which may be
// empty. An extra can bring others, as sglang[all] brings sglang[srt].
func (p Project) RuntimePin(name, extra string) string {
	entries := slices.Clone(p.Project.Dependencies)
	extras := []string{extra}
	for i := 0; i < len(extras); i++ {
		if slices.Index(extras, extras[i]) < i {
			continue
		}
		more := p.Project.Extras[extras[i]]
		entries = append(entries, more...)
		for _, self := range named(more, p.Project.Name) {
			extras = append(extras, self.extras...)
		}
	}
	found := named(entries, name)
	exact := slices.IndexFunc(found, func(d dependency) bool { return IsExact(d.versions) })
	if exact >= 0 {
		return found[exact].versions
	}
	return firstPin(found)
}

// IsExact reports whether a pin allows only one release.
func IsExact(pin string) bool { return strings.HasPrefix(pin, "==") && !strings.ContainsAny(pin, ",*") }

var machineMarker = regexp.MustCompile(`platform_machine\s*([=!])=\s*['"](\w+)`)

func forOtherMachine(marker string) bool {
	match := machineMarker.FindStringSubmatch(marker)
	return match != nil && (match[1] == "=") != (match[2] == "x86_64")
}

// SetField changes a value of the [project] table in a pyproject.toml, if that has one. A value there wins over
// any that the build takes from its environment.
func SetField(path, field, value string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var whole map[string]any
	if err := toml.Unmarshal(data, &whole); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	project, _ := whole["project"].(map[string]any)
	if old, has := project[field]; !has || old == value {
		return nil
	}
	project[field] = value
	if data, err = toml.Marshal(whole); err != nil {
		return err
	}
	return files.Write(path, data)
}
