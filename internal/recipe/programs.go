package recipe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// OwnerOf returns the engine whose programs are named like this one, or nil.
func OwnerOf(program string) *Recipe {
	for _, r := range Engines {
		if slices.ContainsFunc(r.ProgramPrefixes, func(prefix string) bool { return strings.HasPrefix(program, prefix) }) {
			return r
		}
	}
	return nil
}

// UnknownProgram is the error for a program that is not among those that the source has.
func (r *Recipe) UnknownProgram(program string, has []string) error {
	return fmt.Errorf("this version of %s has no program %s: choose from %s", r.Title, program, strings.Join(has, ", "))
}

var namingCommand = regexp.MustCompile(`(?im)^\s*(set|add_executable)\s*\(\s*"?([\w${}.+-]+)"?\s*"?([\w.+-]*)`)

// llama.cpp's functions for tests, such as llama_build_and_test, name the program after its first source file.
var testCommand = regexp.MustCompile(`(?m)^\s*llama_\w+\s*\(\s*([\w-]+)\.c(?:pp)?\b`)

// declaredPrograms lists the programs in CMake text, also those named by way of set(TARGET name).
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
