package cmakebuild

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/files"
)

// usedFile is beside a part's tree. It lists the variables of --cmake-args that the part's project read.
const usedFile = "used.json"

// findUnusedByGGML completes project.Unused. CMake never reports a variable that starts with GGML_, because ggml reads
// all such variables to copy them into its package.
func (b *compilation) findUnusedByGGML(project *cmake.Project) error {
	if !b.recipe.IsGGML() {
		return nil
	}
	isOthers := func(name string) bool { return !strings.HasPrefix(name, "GGML_") }
	unnamed, err := b.recipe.Unnamed(os.DirFS(b.source()), slices.DeleteFunc(cmake.DefinedNames(b.CMakeArgs), isOthers))
	project.Unused = append(project.Unused, unnamed...)
	return err
}

func (b *compilation) recordUsed(project *cmake.Project) error {
	isUnused := func(name string) bool { return slices.Contains(project.Unused, name) }
	used := slices.DeleteFunc(cmake.DefinedNames(b.CMakeArgs), isUnused)
	return files.WriteJSON(filepath.Join(b.part(), usedFile), used)
}

// Unused lists the variables of --cmake-args that none of the parts' projects read.
func Unused(env plan.Env, cmakeArgs, parts []string) ([]string, error) {
	unused := cmake.DefinedNames(cmakeArgs)
	for _, part := range parts {
		used, err := files.ReadJSON[[]string](env.Path(plan.Part(part), usedFile))
		if err != nil {
			return nil, err
		}
		unused = slices.DeleteFunc(unused, func(name string) bool { return slices.Contains(used, name) })
	}
	return unused, nil
}
