// Package launcher is the compiler launcher that Ninja runs for each compile. It adds flags that make the object
// independent of the build directory, and then runs the compiler through ccache.
package launcher

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Command is the hidden kiln subcommand that calls Run.
const Command = "launch"

// configVariable is the environment variable that holds the Config as JSON.
const configVariable = "KILN_LAUNCHER"

// Languages lists the CMake languages that go through the launcher.
var Languages = []string{"C", "CXX", "OBJC", "OBJCXX", "CUDA", "HIP"}

// Config is the launcher's configuration for one build step.
type Config struct {
	Ccache string
	// Roots lists the directories whose paths must not appear in objects. Each directory is inside the previous
	// directory.
	Roots []string
	// SeedNVCC means that nvcc accepts --frandom-seed. An older nvcc in a system toolchain may not.
	SeedNVCC bool
	// Slots, if set, is a directory of lock files that limits concurrent builds to Jobs compilers in total.
	Slots string
	Jobs  int
	// March, if set, replaces every -march flag of the project. CFLAGS cannot do that, because the project's flags come
	// later on the command line.
	March string
	// Depend enables ccache's depend mode for C and C++: ccache gets the list of headers from the compile, and skips
	// the separate preprocessor run. A cache miss is then faster, but a new -D causes a miss even in files that do not
	// use the macro.
	Depend bool
	// Temp is the step's directory for temporary files.
	Temp string
	// SlowRemote is the path of a marker file. If the file exists, the build has stopped using the remote cache.
	SlowRemote string
}

// Env returns the environment entry that passes the configuration through CMake and Ninja to the launcher.
func (c Config) Env() string {
	data, _ := json.Marshal(c) // strings and numbers always encode
	return configVariable + "=" + string(data)
}

// Options returns the CMake arguments that start each compiler through the kiln executable at self.
func Options(self string) []string {
	var options []string
	for _, language := range Languages {
		option := fmt.Sprintf("-DCMAKE_%s_COMPILER_LAUNCHER=%s;%s;%s", language, self, Command, language)
		options = append(options, option)
	}
	return options
}

// Strip removes the launcher from a command line that Ninja printed, and returns the compiler's command line.
func Strip(command string) string {
	for _, language := range Languages {
		if _, rest, found := strings.Cut(command, " "+Command+" "+language+" "); found {
			return rest
		}
	}
	return command
}

// Run runs a compiler command through ccache. Unless a remote cache is in use, ccache replaces this process and Run
// does not return.
func Run(language string, compile []string) error {
	var config Config
	if err := json.Unmarshal([]byte(os.Getenv(configVariable)), &config); err != nil {
		return fmt.Errorf("%s is an internal command that only kiln's builds can run: %w", Command, err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if config.Slots != "" {
		if err := lockObject(config.Slots, optionValue(compile, "-o")); err != nil {
			return err
		}
		if err := acquireSlot(config.Slots, config.Jobs); err != nil {
			return err
		}
	}
	if optionValue(compile, "-x") == "ir" {
		// LLVM IR has no paths left to map, and ccache does not cache it.
		return syscall.Exec(compile[0], compile, os.Environ())
	}
	args, env, err := config.ccacheCommand(language, compile, dir)
	if err != nil {
		return err
	}
	return config.runCcache(args, env)
}
