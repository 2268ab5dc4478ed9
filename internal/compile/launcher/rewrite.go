package launcher

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"dagger/kiln/internal/compile/ccache"
)

// cpuFlag matches the flags that Config.March replaces.
var cpuFlag = regexp.MustCompile(`^-m(arch=.*|(tune|cpu)=native)$`)

// threadsFlag matches nvcc's flag for its threads, in a command whose arguments are joined by spaces.
var threadsFlag = regexp.MustCompile(` (?:--threads|-t)[= ]?(\d+)(?: |$)`)

// ownThreads returns the threads that an nvcc command asks for, or 0. That count is kept.
func ownThreads(compile []string) int {
	match := threadsFlag.FindStringSubmatch(strings.Join(compile, " "))
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1]) // nvcc refuses a number that is too large
	return cmp.Or(count, runtime.NumCPU())
}

// fillGapsOption lets cicc's vectorizer load unused bytes in order to join two loads. Before Blackwell, which loads it
// joins depends on heap addresses. Turning off address randomization is no remedy: the addresses also change with the
// length of any path, and Docker's seccomp profile forbids it. The user's own value is kept.
const fillGapsOption = "-vect-fill-gaps"

// ccacheCommand returns the arguments and environment of ccache for a compiler command that runs in dir. threads is
// for nvcc.
func (c Config) ccacheCommand(language string, compile []string, dir string, threads int) (
	args, env []string, err error,
) {
	compile = slices.Clone(compile)
	if c.March != "" {
		compile = slices.DeleteFunc(compile, cpuFlag.MatchString)
		compile = append(compile, "-march="+c.March)
	}
	env = os.Environ()
	isForGPU := dialectOf(language, compile) != ""
	if isForGPU {
		// The compiler's list of headers can be the host's alone, and a system's ccache.conf may turn depend mode on.
		env = append(env, "CCACHE_NODEPEND=1")
	} else if c.Depend && (language == "C" || language == "CXX") {
		env = append(env, "CCACHE_DEPEND=1")
	}
	env, err = c.extendKey(env, isForGPU, slices.ContainsFunc(compile, TunesForBuilder))
	if err != nil {
		return nil, nil, err
	}
	if c.isSanitizingLockedGCC(compile) {
		compile, env = hideRootsFromSanitizers(compile, env, dir)
	}
	args = append([]string{c.Ccache}, compile...)
	maps := c.prefixMaps(dir)
	switch language {
	case "CUDA":
		args = joinHostFlags(splitCcbin(args))
		// On nvcc's command line these flags would be part of ccache's key, so a build in another directory or on
		// another machine would miss.
		flags := "-Xcompiler=" + strings.Join(maps, ",")
		if threads > 1 && ownThreads(compile) == 0 {
			flags += fmt.Sprint(" --threads=", threads)
		}
		env = append(env, "NVCC_APPEND_FLAGS="+flags)
		if c.PinnedNVCC {
			args = append(args, reproducibleNVCCFlags(compile, dir)...)
		}
	case "HIP":
		args = append(args, "-cuid="+compilationUnitID(compile, dir))
		args = append(args, maps...)
	default:
		args = append(args, maps...)
	}
	return args, env, nil
}

// prefixMaps returns the flags that make paths under Roots relative to dir. ccache also makes paths relative, but not
// everywhere, and not in a command that it cannot cache.
func (c Config) prefixMaps(dir string) []string {
	var maps []string
	for _, root := range c.Roots {
		replacement := strings.TrimPrefix(relative(dir, root)+"/", "./")
		maps = append(maps, "-ffile-prefix-map="+root+"/="+replacement)
	}
	return maps
}

// compilationUnitID returns the value of clang's -cuid, which becomes part of symbol names. By default clang derives
// the ID from the source's absolute path.
func compilationUnitID(compile []string, dir string) string {
	output := optionValue(compile, "-o")
	if slices.Contains(compile, "-emit-llvm") {
		// The custom commands that compile bitcode give the output as an absolute path.
		return relative(dir, output)
	}
	return output
}

// splitCcbin turns -ccbin=PATH into two arguments. ccache hashes the path for -ccbin=PATH, but identifies the
// compiler itself for -ccbin PATH.
func splitCcbin(args []string) []string {
	for i, arg := range args {
		if path, found := strings.CutPrefix(arg, "-ccbin="); found {
			return slices.Replace(args, i, i+1, "-ccbin", path)
		}
	}
	return args
}

// joinHostFlags turns -Xcompiler FLAGS into one argument. ccache takes the two arguments for an option of the
// preprocessor, and leaves them out of the key when it has the preprocessed source.
func joinHostFlags(args []string) []string {
	for i := 0; i+1 < len(args); i++ {
		if args[i] == "-Xcompiler" || args[i] == "--compiler-options" {
			args = slices.Replace(args, i, i+2, "-Xcompiler="+args[i+1])
		}
	}
	return args
}

// reproducibleNVCCFlags returns the flags that stop nvcc from naming symbols after its process ID, a random number
// and the source's absolute path, and from choosing instructions by the addresses of its own memory.
func reproducibleNVCCFlags(compile []string, dir string) []string {
	source := "--orig_src_path_name=" + relative(dir, optionValue(compile, "-c"))
	seed := "--frandom-seed=" + optionValue(compile, "-o")
	flags := []string{"--objdir-as-tempdir", seed, "-Xcudafe=" + source, "-Xcicc=" + source}
	if !slices.ContainsFunc(compile, func(arg string) bool { return strings.Contains(arg, fillGapsOption) }) {
		flags = append(flags, "-Xcicc=--Xopt,"+fillGapsOption+"=0")
	}
	return flags
}

// extendKey returns env with more text in ccache's key: the mark of a GPU object, and a description of the builder's
// CPU. ccache adds the CPU itself only in recent releases, and only for some compilers.
func (c Config) extendKey(env []string, isForGPU, isNative bool) ([]string, error) {
	var text string
	if isForGPU {
		text = everyPass
	}
	if isNative {
		description, err := describeCPU()
		if err != nil {
			return nil, err
		}
		text += description
	}
	if text == "" {
		return env, nil
	}
	// Each compile writes its own file, so that ccache never reads a file that another compile is writing.
	path := filepath.Join(c.Temp, fmt.Sprint("key-", os.Getpid()))
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		return nil, err
	}
	extraFiles := strings.TrimPrefix(os.Getenv(ccache.ExtraFilesVariable)+":"+path, ":")
	env = without(env, ccache.ExtraFilesVariable)
	return append(env, ccache.ExtraFilesVariable+"="+extraFiles), nil
}

// without removes the named variables from env, in place.
func without(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// optionValue returns the argument that follows option, or the empty string.
func optionValue(args []string, option string) string {
	i := slices.Index(args, option)
	if i < 0 || i+1 == len(args) {
		return ""
	}
	return args[i+1]
}

// relative returns path relative to dir, or path unchanged if that is not possible.
func relative(dir, path string) string {
	rel, err := filepath.Rel(dir, path)
	if err != nil {
		return path
	}
	return rel
}
