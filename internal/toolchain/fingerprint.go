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

// Fingerprint describes compilers that are the machine's own.
type Fingerprint struct {
	// Text changes whenever a compiler does, even one behind a wrapper script.
	Text string
	// Includes lists the directories in which they look for headers.
	Includes []string
}

var (
	includeList = regexp.MustCompile(`(?s)#include <\.\.\.> search starts here:\n(.*)End of search list`)
	// A driver indents the commands that it would run.
	driverCommand = regexp.MustCompile(`(?m)^ +(\S.*)$`)
)

// Fingerprint asks each compiler driver which programs it runs and with what arguments, and hashes those programs.
func (t Tools) Fingerprint(ctx context.Context) (Fingerprint, error) {
	var text strings.Builder
	var programs, includes []string
	for _, compiler := range [][2]string{{t.CC, "c"}, {t.CXX, "c++"}, {t.HIPCXX, "c++"}} {
		path, language := compiler[0], compiler[1]
		if path == "" {
			continue
		}
		// -pipe keeps the random names of temporary files out of the commands.
		commands := driverCommand.FindAllStringSubmatch(t.ask(ctx, path, "-###", "-pipe", "-x", language, "-c", os.DevNull), -1)
		programs = append(programs, path)
		fmt.Fprintln(&text, t.ask(ctx, path, "--version"))
		for _, command := range commands {
			fmt.Fprintln(&text, command[1])
			if words, err := shellquote.Split(command[1]); err == nil && len(words) > 0 {
				programs = append(programs, words[0])
			}
		}
		if list := includeList.FindStringSubmatch(t.ask(ctx, path, "-v", "-E", "-x", language, os.DevNull)); list != nil {
			for dir := range strings.Lines(list[1]) {
				includes = append(includes, filepath.Clean(strings.TrimSpace(dir)))
			}
		}
	}
	if t.NVCC != "" {
		fmt.Fprintln(&text, t.ask(ctx, t.NVCC, "--version"))
		programs, includes = append(programs, t.NVCC), append(includes, filepath.Join(t.CUDARoot(), "include"))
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
	includes = append(includes, within(filepath.SplitList(os.Getenv("CMAKE_PREFIX_PATH")), "include")...)
	slices.Sort(includes)
	return Fingerprint{Text: text.String(), Includes: slices.Compact(includes)}, ctx.Err()
}

// ask returns all that a compiler prints. One that does not know an option says so, which describes it as well.
func (t Tools) ask(ctx context.Context, args ...string) string {
	out, _ := proc.Command{Args: args, Env: append(slices.Clip(t.SearchEnv), "LC_ALL=C"), Dir: "/"}.Stream(ctx, io.Discard)
	return out
}
