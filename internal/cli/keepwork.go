package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/sys/files"
)

// keepWork moves the work directory to where no other build claims it, and joins its builds' compile commands.
func (r *runner) keepWork() error {
	output, err := filepath.Abs(r.output.Path)
	if err != nil {
		return err
	}
	kept := r.env.Cache.KeptWork(output)
	if err := os.RemoveAll(kept); err != nil {
		return err
	}
	if err := os.Rename(r.env.Work, kept); err != nil {
		return err
	}
	builds, err := os.ReadDir(filepath.Join(kept, "build"))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	moves := strings.NewReplacer(slices.Concat(r.sources.pairs(r.env.Work, ""), []string{r.env.Work, kept})...)
	commands := []cmake.CompileCommand{}
	for _, build := range builds {
		found, err := cmake.ReadCompileCommands(filepath.Join(kept, "build", build.Name()), moves)
		if err != nil {
			return err
		}
		commands = append(commands, found...)
	}
	fmt.Fprintln(os.Stderr, "kept    ", kept)
	return files.WriteJSON(filepath.Join(kept, cmake.CompileCommandsFile), commands)
}
