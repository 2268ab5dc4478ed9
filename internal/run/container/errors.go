package container

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"syscall"

	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

// explain replaces a failed command's error, which would carry the whole log, with kiln's own error message.
func explain(err error) error {
	exit, isExit := errors.AsType[*ExitError](err)
	if !isExit {
		return err
	}
	const marker = "\nkiln: "
	stderr := "\n" + exit.Stderr
	start := strings.LastIndex(stderr, marker)
	switch {
	case start >= 0:
		return errors.New(strings.TrimSpace(stderr[start+len(marker):]))
	case strings.Contains(stderr, "exec format error"):
		return fmt.Errorf("%s\n%s", strings.TrimSpace(exit.Stderr), noEmulator)
	case exit.Code == 128+int(syscall.SIGKILL):
		return errors.New("the step was killed, as when the engine runs out of memory: " +
			"give the engine more memory, or run again with a lower --jobs")
	}
	return err
}

// remedies turns the command line's remedies into Dagger's.
var remedies = strings.NewReplacer(
	"`kiln init`", "`dagger call init --project . -o .`",
	"`kiln update`", "`dagger call update --project . -o .`",
	"`kiln update --missing`", "`dagger call update --project . --missing -o .`",
	"`kiln cache export`", "`dagger call cache export`",
	"in $"+source.CredentialsVariable, "as `dagger call --git-credentials env://NAME ...`",
)

// respell gives an error of a command Dagger's names for commands and flags.
func respell(command spec.Command, err error) error {
	if err == nil {
		return nil
	}
	text := remedies.Replace(source.MaskLogins(err.Error()))
	for _, option := range command.Options {
		if option.DaggerName() != option.Name {
			flag := regexp.MustCompile(`(\s|^)` + option.Flag() + `([\s:,]|$)`)
			text = flag.ReplaceAllString(text, "$1--"+option.DaggerName()+"$2")
		}
	}
	return errors.New(text)
}
