package engine

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// Check refuses a source that lacks a library or a program. It reads the CMake files as text, which can only show that
// a name is absent. CMake's File API would be exact, but answers only after ggml has been compiled.
func (c *CMake) Check(source fs.FS, settings spec.Settings) error {
	if err := c.inspect(source, settings); err != nil {
		return err
	}
	text, err := c.cmakeText(source)
	if err != nil {
		return err
	}
	if c.OnGGML != nil && !strings.Contains(text, c.OnGGML.SystemGGML) {
		return fmt.Errorf("this version of %s has no option %s, so it cannot be built on kiln's ggml: "+
			"use a later version, such as %s", c.Title, c.OnGGML.SystemGGML, c.Ref)
	}
	for _, library := range c.Libraries(settings) {
		isNamed := Mentions(text, library.Name) || library.Target != "" && Mentions(text, library.Target)
		if !isNamed && !library.Optional {
			return fmt.Errorf("this version of %s has no library %s: "+
				"use a version that has it, such as %s, or drop the flag that asks for it",
				c.Title, library.Name, c.Ref)
		}
	}
	for _, program := range settings.NamedPrograms() {
		if !Mentions(text, program) && !slices.Contains(declaredPrograms(text), program) {
			return c.UnknownProgram(program, declaredPrograms(text))
		}
	}
	return nil
}

// UnknownProgram returns the error for a program that is not among the source's programs.
func (c *CMake) UnknownProgram(program string, known []string) error {
	return fmt.Errorf("this version of %s has no program %s: choose from %s",
		c.Title, program, strings.Join(known, ", "))
}

// Mentions reports whether CMake code has a name as a whole argument.
func Mentions(text, name string) bool {
	return regexp.MustCompile(`[\s("]` + regexp.QuoteMeta(name) + `[\s)"]`).MatchString(text)
}

// Unnamed returns those of the variables that none of the source's CMake files names.
func (c *CMake) Unnamed(source fs.FS, variables []string) ([]string, error) {
	if len(variables) == 0 {
		return nil, nil
	}
	text, err := c.cmakeText(source)
	isNamed := func(name string) bool {
		return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).MatchString(text)
	}
	return slices.DeleteFunc(slices.Clone(variables), isNamed), err
}

// cmakeText joins the CMake files of the directories whose targets kiln can build.
func (c *CMake) cmakeText(source fs.FS) (string, error) {
	names, err := files.List(source)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		isBuilt := top != "ggml" && top != "bindings" && (top != "tests" || c.BuildsTests)
		isCMake := path.Base(name) == "CMakeLists.txt" || path.Ext(name) == ".cmake"
		if !isBuilt || !isCMake {
			continue
		}
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return "", err
		}
		text.Write(append(data, '\n'))
	}
	return text.String(), nil
}

var (
	namingCommand = regexp.MustCompile(`(?im)^\s*(set|add_executable)\s*\(\s*"?([\w${}.+-]+)"?\s*"?([\w.+-]*)`)
	// A project's own function for tests, such as x_build_and_test, names the program after its first source file.
	testCommand = regexp.MustCompile(`(?m)^\s*[a-z]+_(?:build|test)\w*\s*\(\s*([\w-]+)\.c(?:pp)?\b`)
)

// declaredPrograms lists the programs in CMake code, including programs that are named through set(TARGET name).
func declaredPrograms(text string) []string {
	var programs []string
	for _, match := range testCommand.FindAllStringSubmatch(text, -1) {
		programs = append(programs, match[1])
	}
	variables := map[string]string{}
	for _, match := range namingCommand.FindAllStringSubmatch(text, -1) {
		name := match[2]
		if strings.EqualFold(match[1], "set") {
			variables["${"+name+"}"] = match[3]
			continue
		}
		if strings.Contains(name, "$") {
			name = variables[name]
		}
		if name != "" {
			programs = append(programs, name)
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}
