// Package nvcc runs the commands of one nvcc compile itself. That shows ccache what every pass reads, and lets a
// compile skip the optimizer and ptxas for each architecture whose device code has not changed.
package nvcc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/sys/proc"
)

// Plan is what `nvcc --dryrun` prints.
type Plan struct {
	// env has the variables that nvcc sets for its commands.
	env []string
	// messages has nvcc's own warnings.
	messages string
	commands []command
	// depfile is the path of the Makefile rule that nvcc writes itself, or empty.
	depfile string
	// temporaries lists the files that nvcc removes at the end.
	temporaries []string
	// opaque says that nvcc does something itself that this package does not know.
	opaque bool
}

// command is a line for the shell, with its words.
type command struct {
	line  string
	words []string
}

var (
	assignment = regexp.MustCompile(`^\w+=`)
	// redirection matches the files in which nvcc collects each command's messages, if it has several threads.
	redirection = regexp.MustCompile(` > \S+_stdout 2>\S+_stderr$`)
)

// ParsePlan reads the output of `nvcc --dryrun`.
func ParsePlan(output string) (Plan, error) {
	var p Plan
	for text := range strings.Lines(output) {
		line, isPlanned := strings.CutPrefix(strings.TrimSuffix(text, "\n"), "#$ ")
		depfile, isDepfile := strings.CutPrefix(line, "-- Filter Dependencies -- > ")
		temporary, isRemoval := strings.CutPrefix(line, "rm ")
		switch {
		case !isPlanned:
			p.messages += text
		case assignment.MatchString(line):
			p.env = append(p.env, line)
		case isDepfile:
			p.depfile = depfile
		case isRemoval:
			p.temporaries = append(p.temporaries, temporary)
		case strings.HasPrefix(line, "-"):
			p.opaque = true
		default:
			c, err := parseCommand(redirection.ReplaceAllString(line, ""))
			if err != nil {
				return p, err
			}
			p.commands = append(p.commands, c)
		}
	}
	return p, nil
}

func parseCommand(line string) (command, error) {
	words, err := shellquote.Split(line)
	if err != nil || len(words) == 0 {
		return command{}, fmt.Errorf("cannot read this command of nvcc's: %q", line)
	}
	return command{strings.TrimSpace(line), words}, nil
}

// Programs returns the paths of the programs that the plan runs. A program that is not on the plan's PATH is left out.
func (p Plan) Programs() []string {
	var programs []string
	for _, c := range p.commands {
		name := os.Expand(c.words[0], func(name string) string { return proc.Lookup(p.env, name) })
		dirs := filepath.SplitList(proc.Lookup(p.env, "PATH"))
		if filepath.IsAbs(name) {
			dirs = []string{"/"}
		}
		for _, dir := range dirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				programs = append(programs, path)
				break
			}
		}
	}
	return programs
}

func (c command) program() string { return filepath.Base(c.words[0]) }

func (c command) output() string { return value(c.words, "-o") }

func (c command) preprocesses() bool { return slices.Contains(c.words, "-E") }

// mentions reports whether a file is among the command's arguments, alone or as the end of an option.
func (c command) mentions(file string) bool {
	return slices.ContainsFunc(c.words, func(word string) bool {
		return word == file || strings.HasSuffix(word, "="+file)
	})
}

// withoutOutput returns the command's line without the option that names its output, which is the last option.
func (c command) withoutOutput() (string, error) {
	i := strings.LastIndex(c.line, " -o ")
	if i < 0 || c.words[len(c.words)-2] != "-o" {
		return "", fmt.Errorf("this command of nvcc's does not end with its output: %s", c.line)
	}
	return c.line[:i], nil
}

// value returns the argument that follows the last use of an option, or the empty string.
func value(args []string, option string) string {
	for i := len(args) - 2; i >= 0; i-- {
		if args[i] == option {
			return args[i+1]
		}
	}
	return ""
}
