package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// Fingerprint identifies the compilers of a system toolchain.
type Fingerprint struct {
	// Text changes whenever a compiler changes, even if the compiler is behind a wrapper script.
	Text string
	// Includes lists the directories in which the compilers search for headers.
	Includes []string
}

var (
	includeList = regexp.MustCompile(`(?s)#include <\.\.\.> search starts here:\n(.*)End of search list`)
	// With -###, a compiler driver prints the commands that it would run, indented.
	driverCommand = regexp.MustCompile(`(?m)^ +(\S.*)$`)
)

// Fingerprint asks each compiler driver which programs it runs and with what arguments, and hashes those programs.
func (t Tools) Fingerprint(ctx context.Context) (Fingerprint, error) {
	var text strings.Builder
	var programs, includes []string
	compilers := []struct{ path, language string }{{t.CC, "c"}, {t.CXX, "c++"}, {t.HIPCXX, "c++"}}
	for _, compiler := range compilers {
		if compiler.path == "" {
			continue
		}
		programs = append(programs, compiler.path)
		fmt.Fprintln(&text, t.ask(ctx, compiler.path, "--version"))
		for _, command := range t.driverCommands(ctx, compiler.path, compiler.language) {
			fmt.Fprintln(&text, command)
			words, err := shellquote.Split(command)
			if err == nil && len(words) > 0 {
				programs = append(programs, words[0])
			}
		}
		includes = append(includes, t.includeDirs(ctx, compiler.path, compiler.language)...)
	}
	if t.NVCC != "" {
		fmt.Fprintln(&text, t.ask(ctx, t.NVCC, "--version"))
		programs = append(programs, t.NVCC)
		includes = append(includes, filepath.Join(t.CUDARoot(), "include"))
	}
	slices.Sort(programs)
	for _, program := range slices.Compact(programs) {
		// Not every indented line is a command.
		path, err := exec.LookPath(program)
		if err != nil {
			continue
		}
		sum, err := files.SHA256(path)
		if err != nil {
			return Fingerprint{}, err
		}
		fmt.Fprintln(&text, sum)
	}
	includes = append(includes, joinEach(filepath.SplitList(os.Getenv("CMAKE_PREFIX_PATH")), "include")...)
	slices.Sort(includes)
	return Fingerprint{Text: text.String(), Includes: slices.Compact(includes)}, ctx.Err()
}

// driverCommands returns the commands that a compiler driver would run to compile a file.
func (t Tools) driverCommands(ctx context.Context, compiler, language string) []string {
	// -pipe keeps the random names of temporary files out of the commands.
	out := t.ask(ctx, compiler, "-###", "-pipe", "-x", language, "-c", os.DevNull)
	var commands []string
	for _, match := range driverCommand.FindAllStringSubmatch(out, -1) {
		commands = append(commands, match[1])
	}
	return commands
}

// includeDirs returns a compiler's default header search path.
func (t Tools) includeDirs(ctx context.Context, compiler, language string) []string {
	list := includeList.FindStringSubmatch(t.ask(ctx, compiler, "-v", "-E", "-x", language, os.DevNull))
	if list == nil {
		return nil
	}
	var dirs []string
	for dir := range strings.Lines(list[1]) {
		dirs = append(dirs, filepath.Clean(strings.TrimSpace(dir)))
	}
	return dirs
}

// ask runs a compiler and returns everything that it prints. A failure is ignored, because an error about an unknown
// option also identifies the compiler.
func (t Tools) ask(ctx context.Context, args ...string) string {
	command := proc.Command{Args: args, Env: append(slices.Clip(t.SearchEnv), "LC_ALL=C"), Dir: "/"}
	out, _ := command.Stream(ctx, io.Discard)
	return out
}
