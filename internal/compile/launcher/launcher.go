// Package launcher is the compiler launcher that Ninja runs for each compile. It adds flags that make the object
// independent of the build directory, waits for a core and memory, and runs the compiler through ccache.
package launcher

import (
	"encoding/json"
	"fmt"
	"strings"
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
	// PinnedNVCC means that nvcc accepts the flags that make its output reproducible. An nvcc in a system toolchain
	// may not.
	PinnedNVCC bool
	// Slots is a directory of lock files, through which concurrent steps share Jobs compilers and Memory bytes. A zero
	// sets no limit. With Memory, a compile that runs out of memory is tried again alone.
	Slots  string
	Jobs   int
	Memory int64
	// Shares is the path of the file that WriteShares writes. An object that is not in the file reserves MemoryPerJob.
	Shares       string
	MemoryPerJob int64
	// Timings, if set, is the path of a file to which each compile is appended.
	Timings string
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
