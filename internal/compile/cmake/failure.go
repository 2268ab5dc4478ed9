package cmake

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"dagger/kiln/internal/compile/jobs"
)

// Failure summarizes a failed configure or compile: the command that failed and its first error.
type Failure struct {
	Command string
	// First is the first error message. Later errors are usually its consequences.
	First string
	// OutOfMemory means that an allocation failed, or that a program got SIGKILL, the signal of the kernel's OOM
	// killer.
	OutOfMemory bool
}

func (f *Failure) Error() string {
	return fmt.Sprintf("command: %s\nerror: %s", f.Command, f.First)
}

var errorLine = regexp.MustCompile(`(^|: )(fatal |catastrophic |internal compiler )?error( #[\w-]+)?:|: Error:|` +
	`^(nvcc|ptxas|nvlink)\b.*\b(fatal|error) +:|` +
	`undefined reference to|multiple definition of|ld: cannot find|^[\w.]+Error: `)

// diagnose finds the first error in the output of CMake or Ninja. cause is the error that the command exited with.
func diagnose(command, output string, cause error) *Failure {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	cmakeError := indexOfPrefix(lines, "CMake Error")
	if cmakeError >= 0 {
		return &Failure{Command: command, First: cmakeErrorMessage(lines[cmakeError:])}
	}
	// Ninja prints a FAILED: line, then the command, then the command's output, then its next status line.
	failed := indexOfPrefix(lines, "FAILED: ")
	if failed >= 0 && failed+1 < len(lines) {
		header := lines[failed]
		command = lines[failed+1]
		commandOutput := untilNinjaLine(lines[failed+2:])
		if len(commandOutput) == 0 && killedSilently.MatchString(header) && strings.Contains(command, " -c ") {
			return &Failure{Command: command, First: "the compiler was killed", OutOfMemory: true}
		}
		lines = append([]string{header}, commandOutput...)
	}
	// Look for a full disk or a lack of memory first, because the compiler's other errors are then only consequences.
	if line, found := firstMatch(lines, noSpace); found {
		return &Failure{Command: command, First: line}
	}
	if line, found := firstMatch(lines, jobs.OutOfMemory); found {
		return &Failure{Command: command, First: line, OutOfMemory: true}
	}
	if line, found := firstMatch(lines, errorLine); found {
		return &Failure{Command: command, First: line}
	}
	lastLine := lines[len(lines)-1]
	return &Failure{Command: command, First: fmt.Sprintf("%s (%v)", lastLine, cause), OutOfMemory: wasKilled(cause)}
}

func indexOfPrefix(lines []string, prefix string) int {
	return slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, prefix) })
}

func firstMatch(lines []string, pattern *regexp.Regexp) (string, bool) {
	for _, line := range lines {
		if pattern.MatchString(line) {
			return line, true
		}
	}
	return "", false
}

// killedSilently matches Ninja's FAILED: line for a clang that was killed. clang is a single process, so no driver is
// left to report the kill, and ccache exits with 255. Older versions of Ninja print no exit code.
var killedSilently = regexp.MustCompile(`^FAILED: (\[code=255\]|[^[])`)

func wasKilled(cause error) bool {
	exit, ok := errors.AsType[*exec.ExitError](cause)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

// noSpace is anchored at the start of the line, because a source line that a compiler quotes can contain any words.
var noSpace = regexp.MustCompile(`^\S.*No space left on device`)

var ninjaLine = regexp.MustCompile(`^(\[\d+/\d+\] |ninja: )`)

// untilNinjaLine returns the lines before Ninja's next status line.
func untilNinjaLine(lines []string) []string {
	end := slices.IndexFunc(lines, ninjaLine.MatchString)
	if end < 0 {
		return lines
	}
	return lines[:end]
}

// cmakeErrorMessage returns the first line with the indented text under it.
func cmakeErrorMessage(lines []string) string {
	message := lines[0]
	for _, line := range lines[1:] {
		if line == "" {
			continue
		}
		if !strings.HasPrefix(line, " ") {
			break
		}
		message += "\n" + line
	}
	return message
}
