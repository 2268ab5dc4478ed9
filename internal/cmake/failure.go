package cmake

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Failure is a failed configure or compile, reduced to what a person needs first.
type Failure struct {
	Command string
	// First is the first real error. Later ones mostly follow from it.
	First string
	// OutOfMemory says that a program was refused memory, or got the signal with which the kernel frees some.
	OutOfMemory bool
}

func (f *Failure) Error() string {
	return fmt.Sprintf("command: %s\nerror: %s", f.Command, f.First)
}

var realError = regexp.MustCompile(`(^|: )(fatal |catastrophic |internal compiler )?error( #[\w-]+)?:|: Error:|` +
	`^(nvcc|ptxas|nvlink)\b.*\b(fatal|error) +:|undefined reference to|multiple definition of|ld: cannot find|^[\w.]+Error: `)

// diagnose reads what CMake or Ninja printed before it exited with cause.
func diagnose(command, output string, cause error) *Failure {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	at := func(prefix string) int {
		return slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, prefix) })
	}
	if i := at("CMake Error"); i >= 0 {
		return &Failure{Command: command, First: cmakeMessage(lines[i:])}
	}
	// Ninja prints FAILED:, then the command, then the command's output, then its own next line.
	if i := at("FAILED: "); i >= 0 && i+1 < len(lines) {
		failed := lines[i]
		command, lines = lines[i+1], lines[i+2:]
		if end := slices.IndexFunc(lines, ninjaLine.MatchString); end >= 0 {
			lines = lines[:end]
		}
		if len(lines) == 0 && killedSilently.MatchString(failed) && strings.Contains(command, " -c ") {
			return &Failure{Command: command, First: "the compiler was killed", OutOfMemory: true}
		}
		lines = append([]string{failed}, lines...)
	}
	// Whatever else a starved compiler says follows from that.
	if i := slices.IndexFunc(lines, noSpace.MatchString); i >= 0 {
		return &Failure{Command: command, First: lines[i]}
	}
	if i := slices.IndexFunc(lines, noMemory.MatchString); i >= 0 {
		return &Failure{Command: command, First: lines[i], OutOfMemory: true}
	}
	if i := slices.IndexFunc(lines, realError.MatchString); i >= 0 {
		return &Failure{Command: command, First: lines[i]}
	}
	return &Failure{Command: command, First: fmt.Sprintf("%s (%v)", lines[len(lines)-1], cause), OutOfMemory: killed(cause)}
}

// clang is one process, so none is left to tell of its death, and ccache then exits with 255. An older Ninja gives no code.
var killedSilently = regexp.MustCompile(`^FAILED: (\[code=255\]|[^[])`)

func killed(cause error) bool {
	exit, ok := errors.AsType[*exec.ExitError](cause)
	return ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

// These start at a program's name, since a line of source that a compiler quotes can hold any words.
var (
	noSpace  = regexp.MustCompile(`^\S.*No space left on device`)
	noMemory = regexp.MustCompile(`^(FAILED: \[code=137\]|(\S+: )?(line \d+: +\d+ )?Killed\b|virtual memory exhausted|LLVM ERROR: out of memory|` +
		`\S+: out of memory allocating|\S+ *(fatal )?(error)? *: (fatal error: |error: |internal compiler error: )?` +
		`(Killed|unable to execute command: Killed|\S+ (died due to|terminated with) signal 9\b|[Oo]ut of memory|Memory allocation failure)|` +
		`Catastrophic error: out of memory|terminate called after throwing an instance of 'std::bad_alloc')`)
)

var ninjaLine = regexp.MustCompile(`^(\[\d+/\d+\] |ninja: )`)

// cmakeMessage returns the first line with the indented text under it.
func cmakeMessage(lines []string) string {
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
