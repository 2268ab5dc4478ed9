package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/ccache"
)

// cpuFlag matches the flags that Config.March replaces.
var cpuFlag = regexp.MustCompile(`^-m(arch=.*|(tune|cpu)=native)$`)

// threadsFlag matches nvcc's flag for its threads. The user's own count is kept.
var threadsFlag = regexp.MustCompile(`^(--threads|-t)(=?\d+)?$`)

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
	if c.Depend && (language == "C" || language == "CXX") {
		env = append(env, "CCACHE_DEPEND=1")
	}
	if slices.ContainsFunc(compile, TunesForBuilder) {
		env, err = keyOnCPU(env, c.Temp)
		if err != nil {
			return nil, nil, err
		}
	}
	args = append([]string{c.Ccache}, compile...)
	maps := c.prefixMaps(dir)
	switch language {
	case "CUDA":
		args = splitCcbin(args)
		// On nvcc's command line these flags would be part of ccache's key, so a build in another directory or on
		// another machine would miss.
		flags := "-Xcompiler=" + strings.Join(maps, ",")
		if threads > 1 && !slices.ContainsFunc(compile, threadsFlag.MatchString) {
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

// keyOnCPU returns env with a description of the builder's CPU added to ccache's key. ccache adds the CPU itself only
// in recent releases, and only for some compilers.
func keyOnCPU(env []string, temp string) ([]string, error) {
	description, err := describeCPU()
	if err != nil {
		return nil, err
	}
	// Each compile writes its own file, so that ccache never reads a file that another compile is writing.
	path := filepath.Join(temp, fmt.Sprint("cpu-", os.Getpid()))
	if err := os.WriteFile(path, []byte(description), 0o644); err != nil {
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
