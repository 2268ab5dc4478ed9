package launcher

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/files"
)

// Jobs finds the launcher's compiles among Ninja's command lines. source and build are the project's directories.
func Jobs(commandLines []string, source, build string) []jobs.Job {
	var list []jobs.Job
	for _, line := range commandLines {
		if !strings.Contains(line, " "+Command+" ") {
			continue
		}
		args, err := shellquote.Split(line)
		if err != nil || len(args) < 4 || args[1] != Command {
			// A custom command, which counts as a generator.
			continue
		}
		job := jobs.Job{Object: optionValue(args, "-o"), Language: args[2], Command: args}
		if !filepath.IsLocal(job.Object) {
			continue
		}
		job.Source, job.Size = describeSource(optionValue(args, "-c"), source, build)
		list = append(list, job)
	}
	return list
}

func describeSource(path, source, build string) (name string, size int64) {
	name, isInSource := files.Within(source, path)
	// A wheel's build directory is inside its source.
	_, isGenerated := files.Within(build, path)
	info, err := os.Stat(path)
	if !isInSource || isGenerated || err != nil {
		// A generated file can hold this machine's paths, so its size could differ between shards.
		return relative(build, path), 0
	}
	return name, info.Size()
}
