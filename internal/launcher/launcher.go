// Package launcher stands between Ninja and each compiler. It makes the object independent of the directory that it
// is built in, and hands the command to ccache.
package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"dagger/kiln/internal/ccache"
)

// Command is the hidden command of kiln that Run serves.
const Command = "launch"

const variable = "KILN_LAUNCHER"

// Languages lists the CMake languages that go through the launcher.
var Languages = []string{"C", "CXX", "OBJC", "OBJCXX", "CUDA", "HIP"}

// Config is what a stage tells the launcher.
type Config struct {
	Ccache string
	// Roots are the directories to keep out of objects, each one inside the one before.
	Roots []string
	// SeedNVCC says that nvcc takes --frandom-seed, which an older one on the machine may not.
	SeedNVCC bool
	// Slots, if set, is a directory through which several builds keep to Jobs compilers between them.
	Slots string
	Jobs  int
	// March, if set, takes the place of every -march of the project's, which would come after the flags of its environment.
	March string
	// Depend has ccache learn a C or C++ file's headers from the compile itself, and not from a run of the preprocessor before it.
	// A miss is then faster, but a new -D is a miss even in a file that does not read it.
	Depend bool
	// Temp is the stage's directory for temporary files.
	Temp string
	// SlowRemote is the file whose presence says that the build has given up on the remote.
	SlowRemote string
}

// Env is the variable that carries the configuration through CMake and Ninja.
func (c Config) Env() string {
	data, _ := json.Marshal(c) // strings and numbers always encode
	return variable + "=" + string(data)
}

// Options make CMake start each compiler through the program at self.
func Options(self string) []string {
	var options []string
	for _, language := range Languages {
		options = append(options, fmt.Sprintf("-DCMAKE_%s_COMPILER_LAUNCHER=%s;%s;%s", language, self, Command, language))
	}
	return options
}

// Strip takes the launcher off a command line that Ninja printed, which leaves the compiler's own.
func Strip(command string) string {
	for _, language := range Languages {
		if _, rest, found := strings.Cut(command, " "+Command+" "+language+" "); found {
			return rest
		}
	}
	return command
}

// Run compiles through ccache, which mostly takes the place of this process.
func Run(language string, compile []string) error {
	var config Config
	if err := json.Unmarshal([]byte(os.Getenv(variable)), &config); err != nil {
		return fmt.Errorf("%s is for kiln's own builds: %w", Command, err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if config.Slots != "" {
		if err := errors.Join(takeObject(config.Slots, after(compile, "-o")), takeSlot(config.Slots, config.Jobs)); err != nil {
			return err
		}
	}
	if after(compile, "-x") == "ir" {
		// LLVM's IR has no paths left to map, and ccache does not cache it.
		return syscall.Exec(compile[0], compile, os.Environ())
	}
	if config.March != "" {
		compile = append(slices.DeleteFunc(compile, tunesCPU.MatchString), "-march="+config.March)
	}
	// ccache makes these paths relative itself. The maps do the same wherever it does not look, and for
	// a command that it passes through.
	var maps []string
	for _, root := range config.Roots {
		maps = append(maps, "-ffile-prefix-map="+root+"/="+strings.TrimPrefix(relative(dir, root)+"/", "./"))
	}
	args, env := append([]string{config.Ccache}, compile...), os.Environ()
	if config.Depend && (language == "C" || language == "CXX") {
		env = append(env, "CCACHE_DEPEND=1")
	}
	if slices.ContainsFunc(compile, TunesForBuilder) {
		if env, err = keyOnCPU(env, config.Temp); err != nil {
			return err
		}
	}
	if language == "HIP" {
		// clang would make this ID, which is in the names of symbols, from the source's absolute path.
		id := after(compile, "-o")
		if slices.Contains(compile, "-emit-llvm") {
			// The custom commands that compile bitcode name their output by its absolute path.
			id = relative(dir, id)
		}
		args = append(args, "-cuid="+id)
	}
	if language != "CUDA" {
		return config.handOver(append(args, maps...), env)
	}
	// ccache keys on the text of -ccbin=PATH, but on the compiler itself for -ccbin PATH.
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-ccbin=") }); i >= 0 {
		args = slices.Replace(args, i, i+1, strings.SplitN(args[i], "=", 2)...)
	}
	// On nvcc's command line the maps would be part of ccache's key, and no other directory would hit.
	env = append(env, "NVCC_APPEND_FLAGS=-Xcompiler="+strings.Join(maps, ","))
	if config.SeedNVCC {
		// nvcc names symbols after its process ID, a random number and the source's absolute path.
		path := "--orig_src_path_name=" + relative(dir, after(compile, "-c"))
		args = append(args, "--objdir-as-tempdir", "--frandom-seed="+after(compile, "-o"), "-Xcudafe="+path, "-Xcicc="+path)
	}
	return config.handOver(args, env)
}

// keyOnCPU adds the builder's CPU to ccache's key. Only recent releases of ccache do that, and only for some compilers.
func keyOnCPU(env []string, temp string) ([]string, error) {
	description, err := describeCPU()
	if err != nil {
		return nil, err
	}
	// Each compile has a file of its own, which no other is writing as ccache reads it.
	path := filepath.Join(temp, fmt.Sprint("cpu-", os.Getpid()))
	extra := strings.TrimPrefix(os.Getenv(ccache.ExtraFilesVariable)+":"+path, ":")
	return append(without(env, ccache.ExtraFilesVariable), ccache.ExtraFilesVariable+"="+extra),
		os.WriteFile(path, []byte(description), 0o644)
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

var tunesCPU = regexp.MustCompile(`^-m(arch=.*|(tune|cpu)=native)$`)

func after(args []string, option string) string {
	if i := slices.Index(args, option); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		return rel
	}
	return path
}
