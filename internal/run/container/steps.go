package container

import (
	"encoding/json"
	"path"
	"strings"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/step"
)

// The variables of plan.StepCommand.
const (
	// RunVariable has a StepRun as JSON.
	RunVariable = "KILN_RUN"
	// URLCredentialsVariable is like source.CredentialsVariable, for the credentials that were in a build's URLs.
	URLCredentialsVariable = "KILN_URL_CREDENTIALS"
	// ShellVariable names the file that an interactive sh reads as it starts. A failed step writes that file for the
	// shell of `dagger -i`.
	ShellVariable = "ENV"
)

// StepRun is what a step that compiles knows of the run. It is not in the step's key.
type StepRun struct {
	Jobs   int             `json:"jobs,omitempty"`
	Ccache ccache.Settings `json:"ccache,omitzero"`
}

// WorkDir is the work directory of every step.
var WorkDir = CacheDir.Work(0)

// Build is the plan of one job.
type Build struct {
	Graph plan.Graph
	// Containers has each step's container, whose command runs the step.
	Containers map[plan.Step]*Container
}

// Output is the job's result.
func (b Build) Output() Source {
	return b.Containers[b.Graph[len(b.Graph)-1]].dir(path.Join(WorkDir, plan.Tree))
}

// Build plans a job. given has a directory for each of the job's inputs, by the input's name.
func (p Planner) Build(job run.Job, given map[string]Source) (Build, error) {
	return p.containers(job.Steps(), job, given)
}

func (p Planner) containers(graph plan.Graph, job run.Job, given map[string]Source) (Build, error) {
	available := map[string]Mount{}
	for name, dir := range given {
		available[plan.UserInput(name)] = Mount{path.Join(WorkDir, plan.UserInput(name)), dir}
	}
	b := Build{Graph: graph, Containers: map[plan.Step]*Container{}}
	for _, s := range b.Graph {
		encoded, err := step.Encode(s)
		if err != nil {
			return b, err
		}
		needs := s.Needs()
		c := p.provide(needs, job)
		c.Env = append([]Variable{{ShellVariable, path.Join(WorkDir, "shell.sh")}}, c.Env...)
		for _, input := range needs.Inputs {
			c.Mounts = append(c.Mounts, available[input])
		}
		c.Copies = []Mount{textFile(path.Join(WorkDir, plan.StepFile), string(encoded))}
		c.Args = []string{Program, plan.StepCommand, s.Name()}
		for _, output := range needs.Outputs {
			if archive := plan.Packed(output); archive != "" {
				available[output] = Mount{path.Join(WorkDir, archive), c.dir(WorkDir).file(archive)}
			}
		}
		b.Containers[s] = c
	}
	return b, nil
}

// provide returns a container with everything that a step needs, except its inputs.
func (p Planner) provide(needs plan.Needs, job run.Job) *Container {
	c := &Container{From: p.toolchain(needs.Locks...)}
	if needs.Git {
		c.From = p.git()
	}
	if needs.Repositories {
		c.Volumes = append(c.Volumes, lockedVolume(CacheDir.Git()))
	}
	if needs.Compilers {
		p.provideCcache(c, StepRun{Jobs: job.Jobs(), Ccache: job.Run.Ccache})
	}
	if needs.Index {
		// The toolchains' own volume would stay locked for the whole compile.
		c.Volumes = append(c.Volumes, Volume{Name: volume(CacheDir.PythonPackages()).Name, Path: CacheDir.Packages()})
	}
	if needs.Index || needs.Repositories {
		c.Secrets = append(c.Secrets, p.credentials(job.Build.Credentials)...)
	}
	// The steps after an uncached step see only its outputs, and stay cached while those outputs are the same.
	if needs.Uncached || job.Run.Ccache.Recompile {
		c.Env = append(c.Env, p.uncached())
	}
	return c
}

func (p Planner) provideCcache(c *Container, settings StepRun) {
	c.Volumes = append(c.Volumes, volume(CacheDir.Ccache()), volume(path.Join(WorkDir, plan.Slots)))
	text, _ := json.Marshal(settings) // strings and numbers always encode
	c.Volatile = []Variable{{RunVariable, string(text)}}
	if settings.Ccache.Remote != "" && p.Inputs[CcacheCredentialsInput] {
		c.Secrets = append(c.Secrets, Secret{Name: ccache.CredentialsVariable, Input: CcacheCredentialsInput})
	}
}

func (p Planner) credentials(fromURLs []string) []Secret {
	var secrets []Secret
	if len(fromURLs) > 0 {
		secrets = append(secrets, Secret{Name: URLCredentialsVariable, Text: strings.Join(fromURLs, "\n")})
	}
	if p.Inputs[GitCredentialsInput] {
		secrets = append(secrets, Secret{Name: source.CredentialsVariable, Input: GitCredentialsInput})
	}
	return secrets
}
