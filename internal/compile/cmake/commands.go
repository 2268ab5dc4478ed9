package cmake

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/sys/files"
)

// CompileCommandsFile is the name of the compilation database that editors and clang's tools read.
const CompileCommandsFile = "compile_commands.json"

// CompileCommand is an entry of a compilation database.
type CompileCommand struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
}

// ReadCompileCommands reads a build directory's compilation database, and applies moves to every path and argument.
// It returns nothing for a build that was not configured.
func ReadCompileCommands(dir string, moves *strings.Replacer) ([]CompileCommand, error) {
	entries, err := files.ReadJSON[[]struct{ Directory, File, Command string }](filepath.Join(dir, CompileCommandsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var commands []CompileCommand
	for _, entry := range entries {
		if filepath.Base(entry.File) == "kiln-probe.cpp" {
			continue
		}
		args, err := shellquote.Split(entry.Command)
		if err != nil {
			return nil, err
		}
		for i, arg := range args {
			args[i] = moves.Replace(arg)
		}
		commands = append(commands, CompileCommand{moves.Replace(entry.Directory), moves.Replace(entry.File), args})
	}
	return commands, nil
}
