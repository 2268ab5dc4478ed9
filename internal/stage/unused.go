package stage

import (
	"os"
	"slices"
	"strings"

	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/files"
)

// usedFile, beside a part's tree, lists the variables of --cmake-args that its project read.
const usedFile = "used.json"

func definedNames(cmakeArgs []string) (names []string) {
	for _, arg := range cmakeArgs {
		if d, isDefinition := cmake.ParseDefinition(arg); isDefinition {
			names = append(names, d.Name)
		}
	}
	return names
}

func (b *compilation) recordUsed(project *cmake.Project) error {
	isUnused := func(name string) bool { return slices.Contains(project.Unused, name) }
	return files.WriteJSON(b.env.path(Part(b.Engine), usedFile), slices.DeleteFunc(definedNames(b.CMakeArgs), isUnused))
}

// noteUnused adds to a stage's summary the variables of --cmake-args that no part's project read.
func noteUnused(env Env, stage string, cmakeArgs, parts []string) error {
	unused := definedNames(cmakeArgs)
	for _, part := range parts {
		used, err := files.ReadJSON[[]string](env.path(Part(part), usedFile))
		if err != nil {
			return err
		}
		unused = slices.DeleteFunc(unused, func(name string) bool { return slices.Contains(used, name) })
	}
	return addUnused(env, stage, unused)
}

// unmentioned is for a build of wheels, whose CMake gets the variables in a file and so reports none as unused.
func unmentioned(cmakeArgs, cmakeTexts []string) []string {
	return slices.DeleteFunc(definedNames(cmakeArgs), func(name string) bool {
		return strings.HasPrefix(name, "CMAKE_") || strings.HasSuffix(name, "_DIR") || strings.HasSuffix(name, "_ROOT") ||
			slices.ContainsFunc(cmakeTexts, func(text string) bool { return strings.Contains(text, name) })
	})
}

func addUnused(env Env, stage string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	path := env.path(notePath(stage))
	note, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	line := "unused   " + strings.Join(names, ", ") + " in --cmake-args: check the spelling, and that it is for this build\n"
	return files.Write(path, append(note, line...))
}
