package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/project"
	"dagger/kiln/internal/spec"
)

// matrix has the jobs of the reusable workflow that builds.
type matrix struct {
	// Names has the targets' names, one on each line.
	Names string `json:"names"`
	// Whole has the targets that one job builds. Sharded has the others, whose jobs start with an estimate.
	Whole   []matrixJob `json:"whole"`
	Sharded []matrixJob `json:"sharded"`
	// Native has the targets that a runner of their own builds, without Dagger.
	Native []matrixJob `json:"native"`
	// Release says that a last job makes the bindings and packages of the targets' outputs.
	Release bool `json:"release"`
	// Shards and Joins have the jobs that follow the estimates.
	Shards []matrixJob `json:"shards"`
	Joins  []matrixJob `json:"joins"`
}

type matrixJob struct {
	Name string `json:"name"`
	// Build is the target's command and flags, for people and for the cache's key.
	Build string `json:"build"`
	// Call is the Dagger function and its flags, quoted for a shell. Dir is where the call's output has the job's.
	Call   string `json:"call"`
	Dir    string `json:"dir"`
	Shards int    `json:"shards"`
	Shard  int    `json:"shard,omitempty"`
	Runner string `json:"runner,omitempty"`

	command spec.Command
}

const (
	// GitHub refuses a matrix with more jobs.
	maxMatrixJobs = 256
	// For a shorter build, the shards' own set-up would take most of what they save.
	secondsWorthSharding = 600
)

// Matrix runs a call of MatrixCommand, and returns one line of JSON.
func Matrix(ctx context.Context, front FrontEnd, run spec.Run) (string, error) {
	var problems spec.Problems
	var jobs any
	options := run.Matrix
	if options.Packages != "" {
		jobs = packageJobs(run, &problems)
		if options.Targets+options.Shards+string(options.Estimates)+run.Project.File != "" {
			problems.Addf("packages", "a matrix has either packages or builds: drop one of the two")
		}
	} else {
		targets, hasRelease, err := matrixTargets(ctx, front, run, &problems)
		if err != nil {
			return "", err
		}
		if options.Name+options.Tag != "" {
			problems.Addf("packages", "--name and --tag are for packages: give one or more, or drop those flags")
		}
		readShards(options.Shards, targets, &problems)
		m := spread(targets, func(name string) estimate { return readEstimate(ctx, front, options.Estimates, name) })
		m.Release = hasRelease
		jobs = m
	}
	if len(problems) > 0 {
		return "", UsageError(problems)
	}
	text, err := json.Marshal(jobs)
	return string(text) + "\n", err
}

// entry is a line of the form NAME: VALUE. The colon and the value can be missing.
type entry struct{ line, name, value string }

// entries leaves out empty lines and comments.
func entries(text string) []entry {
	var all []entry
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			name, value, _ := strings.Cut(line, ":")
			all = append(all, entry{line, strings.TrimSpace(name), strings.TrimSpace(value)})
		}
	}
	return all
}

func matrixTargets(ctx context.Context, front FrontEnd, run spec.Run, problems *spec.Problems) (
	jobs []matrixJob, hasRelease bool, err error,
) {
	if run.Project.File == "" {
		return listedTargets(run.Matrix.Targets, problems), false, nil
	}
	if run.Matrix.Targets != "" {
		problems.Addf("targets", "give either a project file or targets, and not both")
	}
	p, err := ReadProject(ctx, front, run)
	if err != nil {
		return nil, false, err
	}
	for _, target := range p.Targets {
		// The last job builds the bindings, so their mistakes are looked for now.
		if target.Tree != nil {
			continue
		}
		call := shellquote.Join(ProjectCommand.Name, "--project", ".", "--file", p.Path, "--targets", target.Name)
		jobs = append(jobs, matrixJob{
			Name: target.Name, Build: target.Line(), Call: call + " --locked", Dir: target.Name, Shards: 1,
			Runner: target.Runner, command: target.Command.Command,
		})
	}
	return jobs, p.HasRelease(), cmp.Or(p.CheckBindings(), checkPackages(p))
}

func listedTargets(text string, problems *spec.Problems) []matrixJob {
	var jobs []matrixJob
	if entries(text) == nil {
		problems.Addf("targets", "give one or more, or a project file")
	}
	for _, e := range entries(text) {
		words, err := shellquote.Split(e.value)
		if err != nil {
			problems.Addf("targets", "%.200q has a quote that is not closed: close it, as you would in a shell", e.line)
			continue
		}
		if !project.TargetName.MatchString(e.name) || !strings.HasPrefix(e.value, "build-") {
			problems.Addf("targets", "write %.200q as NAME: build-ENGINE FLAGS, "+
				"with letters, digits, dots and dashes in the name", e.line)
			continue
		}
		if slices.ContainsFunc(jobs, func(other matrixJob) bool { return other.Name == e.name }) {
			problems.Addf("targets", "%s is there twice: give each target a name of its own", e.name)
		}
		command, err := registry.Build(words[0])
		problems.Add("targets", err)
		jobs = append(jobs, matrixJob{
			Name: e.name, Build: e.value, Call: shellquote.Join(forDagger(command.Command, words)...), Shards: 1,
			command: command.Command,
		})
	}
	return jobs
}

// forDagger gives each flag the name that it has on Dagger.
func forDagger(command spec.Command, words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		flag, _, _ := strings.Cut(word, "=")
		name, isFlag := strings.CutPrefix(flag, "--")
		if option, isOption := command.Option(name); isFlag && isOption {
			words[i] = "--" + option.DaggerName() + word[len(flag):]
		}
	}
	return words
}

// readShards gives the targets their counts.
func readShards(text string, targets []matrixJob, problems *spec.Problems) {
	total, seen := 0, map[string]bool{}
	for _, e := range entries(text) {
		count, err := strconv.ParseUint(e.value, 10, 16)
		i := slices.IndexFunc(targets, func(target matrixJob) bool { return target.Name == e.name })
		switch {
		case err != nil || count == 0:
			problems.Addf("shards", "write %.200q as NAME: COUNT, with a count from 1 to %d", e.line, maxMatrixJobs)
		case i < 0:
			problems.Addf("shards", "%.100q is not the name of a target: check its spelling", e.name)
		case targets[i].Runner != "":
			problems.Addf("shards", "%s is built on its own runner: drop its line", e.name)
		case seen[e.name]:
			problems.Addf("shards", "%s is there twice: name each target only once", e.name)
		default:
			if _, canShard := targets[i].command.Option("shard"); !canShard {
				problems.Addf("shards", "%s has no --shard: drop the line of %s", targets[i].command.Name, e.name)
			}
			targets[i].Shards, seen[e.name] = int(count), true
			total += int(count)
		}
	}
	if total > maxMatrixJobs {
		problems.Addf("shards", "GitHub runs at most %d jobs in a matrix, so give at most %[1]d in total",
			maxMatrixJobs)
	}
}

// estimate has those fields of spec.EstimateFile that choose the jobs.
type estimate struct {
	Commits string
	Seconds int
}

// readEstimate returns nothing if the estimate's job has failed. The join then builds the target alone, and reports the
// failure.
func readEstimate(ctx context.Context, front FrontEnd, dir spec.Directory, target string) estimate {
	const limit = 1 << 16
	if dir == "" {
		return estimate{}
	}
	in, err := front.Open(ctx, path.Join(string(dir), target+".json"), limit)
	if err != nil {
		return estimate{}
	}
	defer in.Close()
	var read estimate
	if json.NewDecoder(io.LimitReader(in, limit)).Decode(&read) != nil {
		return estimate{}
	}
	return read
}

func spread(targets []matrixJob, estimateOf func(target string) estimate) matrix {
	m := matrix{Whole: []matrixJob{}, Sharded: []matrixJob{}, Shards: []matrixJob{}, Joins: []matrixJob{}}
	m.Native = []matrixJob{}
	var names []string
	for _, job := range targets {
		names = append(names, job.Name)
		if job.Runner != "" {
			m.Native = append(m.Native, job)
			continue
		}
		if job.Shards == 1 {
			m.Whole = append(m.Whole, job)
			continue
		}
		m.Sharded = append(m.Sharded, job)
		estimated := estimateOf(job.Name)
		if estimated.Commits != "" {
			job.Call += " " + shellquote.Join("--commits", estimated.Commits)
		}
		m.Joins = append(m.Joins, job)
		for i := 1; i <= job.Shards && estimated.Seconds > secondsWorthSharding; i++ {
			shard := job
			shard.Shard = i
			shard.Call += fmt.Sprintf(" --shard %d/%d", i, job.Shards)
			m.Shards = append(m.Shards, shard)
		}
	}
	m.Names = strings.Join(names, "\n")
	return m
}
