package jobs

import (
	"regexp"
	"strings"
	"time"
)

// Job is one compile of a build.
type Job struct {
	// Object is relative to the build directory, and is the same on every machine.
	Object string
	// Source is relative to the top of the project's source. For a generated file, Source is relative to the build
	// directory and Size is 0.
	Source string
	Size   int64
	// Language is CMake's name for the language.
	Language string
	// Command is the launcher's command line.
	Command []string

	// Time is the expected CPU time. Memory is the bytes to reserve for each of the compiler's threads.
	Time   time.Duration
	Memory int64
	// Cached says that ccache is known to have the object.
	Cached bool
	// Threads is how many architectures nvcc compiles at once.
	Threads int
}

// Cost describes files that are much slower or larger than their size suggests. A zero Time or Memory leaves that
// estimate as it is.
type Cost struct {
	// Files matches a Job's Source.
	Files *regexp.Regexp
	// Time is for one GPU architecture.
	Time   time.Duration
	Memory int64
}

// Takes returns the Cost of the files whose paths end in a pattern.
func Takes(seconds int, pattern string) Cost {
	return Cost{Files: regexp.MustCompile(`(^|/)(` + pattern + `)$`), Time: time.Duration(seconds) * time.Second}
}

// Needs returns the cost with its memory.
func (c Cost) Needs(memory int64) Cost {
	c.Memory = memory
	return c
}

// Estimate sets the job's Time and Memory. cxxMemory is the project's memory for a C++ file, and the first of the costs
// that matches counts. The estimates depend on nothing about this machine, so that every machine splits a build alike.
func (j *Job) Estimate(cxxMemory int64, costs []Cost) {
	fixed, perKB := time.Second, 30*time.Millisecond
	j.Memory = cxxMemory
	switch {
	case j.Language == "C" || j.Language == "OBJC":
		fixed, perKB = 200*time.Millisecond, 15*time.Millisecond
		j.Memory = min(cxxMemory, GiB/2)
	case j.Language == "CUDA":
		fixed, perKB = 4*time.Second, 150*time.Millisecond
		j.Memory = GiB
	// hipcc compiles ggml's .cu files as C++.
	case j.Language == "HIP" || strings.HasSuffix(j.Source, ".cu"):
		fixed, perKB = 4*time.Second, 150*time.Millisecond
		j.Memory = max(cxxMemory, 3*GiB)
	}
	// A file of more than this size is mostly tables, which compile quickly.
	const mostKB = 500
	j.Time = fixed + perKB*time.Duration(min(j.Size/1000, mostKB))
	for _, cost := range costs {
		if !cost.Files.MatchString(j.Source) {
			continue
		}
		if cost.Time > 0 {
			j.Time = cost.Time
		}
		j.Memory = max(j.Memory, cost.Memory)
		break
	}
	j.Time = j.Time * time.Duration(j.archPercent()) / 100
}

// Archs returns how many GPU architectures the job compiles for.
func (j *Job) Archs() int { return CountArchs(j.Command) }

// archName matches the architecture in nvcc's and clang's flags: --generate-code=arch=compute_86,code=sm_86, the same
// after -gencode, -arch=sm_86 and --offload-arch=gfx942.
var archName = regexp.MustCompile(
	`^(?:--generate-code=arch|-gencode=arch|-?arch|--offload-arch|--amdgpu-target)=(?:compute_|sm_)?(\d\w*|gfx.*)`)

// CountArchs returns how many GPU architectures a command compiles for. Machine code and PTX of one count once.
func CountArchs(command []string) int {
	names := map[string]bool{}
	for _, arg := range command {
		if match := archName.FindStringSubmatch(arg); match != nil {
			for name := range strings.SplitSeq(match[1], ",") {
				names[name] = true
			}
		}
	}
	return len(names)
}

func isArch(arg string) bool {
	return strings.HasPrefix(arg, "--generate-code=") || strings.HasPrefix(arg, "--offload-arch=")
}

// archPercent returns the job's time as a percentage of its time for one architecture.
func (j *Job) archPercent() int {
	const hostCode, machineCode, ptx = 10, 90, 40
	percent := hostCode
	for _, arg := range j.Command {
		switch {
		case !isArch(arg):
		case strings.Contains(arg, "compute_") && !strings.Contains(arg, "sm_"):
			percent += ptx
		default:
			percent += machineCode
		}
	}
	if percent == hostCode {
		return 100
	}
	return percent
}
