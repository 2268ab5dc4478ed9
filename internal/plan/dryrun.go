package plan

import (
	"context"
	"fmt"
	"strings"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/sys/proc"
)

// These words stand for what only the network or the source could tell.
const (
	UnknownChannel = "CHANNEL"
	UnknownCommit  = "COMMIT"
	UnknownPackage = "PACKAGE"
)

// DryRun is what the steps of a dry run share.
type DryRun struct {
	Env Env
	// Origins has, by engine, what the steps would have written to the engine's Pin.
	Origins map[string]source.Origin
}

// Script is what one step would do.
type Script struct {
	// Comment describes the work that kiln does itself.
	Comment  string
	Commands []proc.Command
}

// DryRun returns what the steps would do, as the lines of a shell script.
func (g Graph) DryRun(ctx context.Context, env Env) ([]string, error) {
	dry := &DryRun{Env: env, Origins: map[string]source.Origin{}}
	var lines []string
	for _, step := range g {
		script, err := step.Commands(ctx, dry)
		if err != nil {
			return nil, &Error{Step: step.Name(), Err: err}
		}
		lines = append(lines, fmt.Sprintf("# %s: %s", step.Name(), script.Comment))
		for _, command := range script.Commands {
			lines = append(lines, shellLine(command))
		}
	}
	return lines, nil
}

// shellLine pipes the command's input to the command, if there is any input.
func shellLine(command proc.Command) string {
	if command.Stdin == "" {
		return command.String()
	}
	printf := proc.Command{Args: append([]string{"printf", `%s\n`}, strings.Split(command.Stdin, "\n")...)}
	return printf.String() + " | " + command.String()
}
