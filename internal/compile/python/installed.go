package python

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"dagger/kiln/internal/sys/proc"
)

//go:embed installed.py
var installedScript string

// CheckInstalled refuses build requirements that the environment does not meet.
func (e Env) CheckInstalled(ctx context.Context, requirements []string) error {
	args := append([]string{e.Bin("python"), "-I", "-B", "-c", installedScript}, requirements...)
	unmet, err := proc.Command{Args: args, Env: []string{}}.Output(ctx)
	if err != nil {
		return fmt.Errorf("%w\ncheck that the build requirements follow PEP 508", err)
	}
	if unmet == "" {
		return nil
	}
	return fmt.Errorf("a binding is built offline, and its build requires %s: "+
		"allow kiln's versions in pyproject.toml, or put the package's code into the source",
		strings.ReplaceAll(unmet, "\n", ", "))
}
