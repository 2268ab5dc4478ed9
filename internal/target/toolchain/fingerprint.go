package toolchain

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/nvcc"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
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
	deviceLibrary = regexp.MustCompile(`"([^"]+)/ocml\.bc"`)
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
		// --keep keeps the random names of temporary files out of the commands.
		commands := t.ask(ctx, t.NVCC, "--dryrun", "--keep", "-ccbin", t.CXX, "-x", "cu", "-c", os.DevNull)
		plan, err := nvcc.ParsePlan(commands)
		if err != nil {
			return Fingerprint{}, err
		}
		fmt.Fprintln(&text, commands)
		programs = slices.Concat(programs, []string{t.NVCC}, plan.Programs())
		includes = append(includes, filepath.Join(t.CUDARoot(), "include"))
	}
	slices.Sort(programs)
	var paths []string
	for _, program := range slices.Compact(programs) {
		// Not every indented line is a command.
		if path, err := exec.LookPath(program); err == nil {
			paths = append(paths, path)
		}
	}
	for _, path := range append(paths, t.deviceLibraries(ctx)...) {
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

// deviceLibraries returns the bitcode that ROCm's compiler links into every kernel, which is a package of its own.
func (t Tools) deviceLibraries(ctx context.Context) []string {
	if t.HIPCXX == "" {
		return nil
	}
	args := slices.Concat([]string{"env"}, t.env, []string{t.HIPCXX, "-###", "-x", "hip", "-c", os.DevNull})
	library := deviceLibrary.FindStringSubmatch(t.ask(ctx, args...))
	if library == nil {
		return nil
	}
	// The architecture and the flags choose among the files of that directory.
	names, _ := fs.Glob(os.DirFS(library[1]), "*.bc") // the pattern is valid
	for i, name := range names {
		names[i] = filepath.Join(library[1], name)
	}
	return names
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
