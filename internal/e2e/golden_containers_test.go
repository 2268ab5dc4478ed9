package e2e

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/container"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step"
	"dagger/kiln/internal/target/platform"
)

// moduleSettings are those of a call on an x86-64 engine, with more inputs.
func moduleSettings(inputs ...string) container.Settings {
	s := container.Settings{
		Inputs: map[string]bool{container.ProgramInput: true}, EnginePlatform: container.Platform, Stamp: "NOW",
	}
	for _, input := range inputs {
		s.Inputs[input] = true
	}
	return s
}

func parseCall(t *testing.T, command spec.Command, args []string) spec.Call {
	t.Helper()
	var call spec.Call
	flags := pflag.NewFlagSet(command.Name, pflag.ContinueOnError)
	command.AddFlags(flags, &call)
	flags.StringVar(&call.Run.Ccache.Remote, "ccache-remote", "", "")
	require.NoError(t, flags.Parse(args))
	return call
}

func resolveJob(t *testing.T, host spec.Host, words ...string) (run.Job, spec.Problems) {
	t.Helper()
	command, err := registry.Build(words[0])
	require.NoError(t, err)
	return run.Resolve(command, parseCall(t, command.Command, words[1:]), host)
}

// planContainers gives each of the job's inputs the name of its path.
func planContainers(t *testing.T, settings container.Settings, job run.Job) container.Build {
	t.Helper()
	given := map[string]container.Source{}
	for _, input := range job.Command.Inputs(&job.Build.Build) {
		given[input.Name] = container.Source{Input: input.Path}
	}
	b, err := container.NewPlanner(settings).For(job.Build).Build(job, given)
	require.NoError(t, err)
	return b
}

// planText lists each container that has a command once, after those that it is made from.
type planText struct{ blocks []string }

func (p *planText) String() string { return strings.Join(p.blocks, "") }

func nameOf(c *container.Container) string {
	switch {
	case c.Args != nil:
		return "<" + strings.TrimPrefix(shellquote.Join(c.Args...), container.Program+" ") + ">"
	case c.From != nil:
		return nameOf(c.From)
	}
	return c.Image + c.Input
}

func (p *planText) source(s container.Source) string {
	switch {
	case s.From != nil:
		p.add(s.From)
		return nameOf(s.From) + path.Join(s.Root, s.Name)
	case s.Input != "":
		return "input " + strings.Join(append([]string{path.Join(s.Input, s.Name)}, s.Include...), " ")
	}
	return "text"
}

// changes lists what a container adds to the last command before it.
func (p *planText) changes(c *container.Container) (lines []string) {
	switch {
	case c.From == nil:
		lines = []string{"from " + c.Image + c.Input}
	case c.From.Args != nil:
		p.add(c.From)
		lines = []string{"from " + nameOf(c.From)}
	default:
		lines = p.changes(c.From)
	}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, field := range [][2]string{{"user", c.User}, {"path", c.PathPrefix}, {"workdir", c.Workdir}} {
		if field[1] != "" {
			add("%s %s", field[0], field[1])
		}
	}
	for _, entry := range c.Copies {
		add("copy %s = %s", entry.Path, p.source(entry.Source))
	}
	for _, variable := range c.Env {
		add("env %s=%s", variable.Name, variable.Value)
	}
	for _, variable := range c.Volatile {
		add("volatile %s=%s", variable.Name, variable.Value)
	}
	for _, secret := range c.Secrets {
		add("secret %s = %s", secret.Name, p.source(container.Source{Input: secret.Input}))
	}
	for _, volume := range c.Volumes {
		add("volume %s = %s, locked: %t", volume.Path, volume.Name, volume.Locked)
	}
	for _, dir := range c.Temps {
		add("temp %s", dir)
	}
	for _, mount := range c.Mounts {
		add("mount %s = %s", mount.Path, p.source(mount.Source))
	}
	return lines
}

func (p *planText) add(c *container.Container) {
	if c.Args == nil {
		return
	}
	block := nameOf(c) + "\n  " + strings.Join(p.changes(c), "\n  ") + "\n"
	if !slices.Contains(p.blocks, block) {
		p.blocks = append(p.blocks, block)
	}
}

// addBuild leaves out the containers that an earlier build of the same text has in the same form.
func (p *planText) addBuild(t *testing.T, title string, b container.Build) {
	t.Helper()
	var names []string
	for _, s := range b.Graph {
		names = append(names, s.Name())
	}
	p.blocks = append(p.blocks, fmt.Sprintf("\n$ %s\nsteps: %s\n", title, strings.Join(names, ", ")))
	for _, s := range b.Graph {
		c := b.Containers[s]
		p.add(c)
		decoded, err := step.Decode([]byte(c.Copies[0].Text))
		require.NoError(t, err)
		assert.Equal(t, s.Needs(), decoded.Needs(), "%s: %s", title, s.Name())
	}
}

// containerVariants are tried with every build command, beside each platform. A command skips what it refuses.
var containerVariants = []string{
	"--libc musl", "--libc musl --platform linux/arm64", "--cuda", "--rocm", "--cuda --from-source",
	"--backends vulkan",
	"--source any --patch any,any", "--platform darwin/arm64 --macos-sdk any", "--wheel any", "--wheelhouse any",
	"--shard 1/2", "--estimate", "--cpu native", "--jobs 3 --ccache-remote redis://cache.invalid",
	"--repo https://me:s3cret@git.invalid/fork",
}

func TestGoldenContainerPlans(t *testing.T) {
	t.Parallel()
	settings := moduleSettings(container.GitCredentialsInput, container.CcacheCredentialsInput)
	variants := []string{""}
	for _, name := range platform.Names() {
		variants = append(variants, "--platform "+name)
	}
	for _, command := range registry.Builds {
		var text planText
		for _, variant := range slices.Concat(variants, containerVariants) {
			if command.Name == engine.BindingCommand && variant == "" {
				variant = "--source any --tree any"
			}
			words := strings.Fields(command.Name + " " + variant)
			isUnknown := func(word string) bool {
				name, isFlag := strings.CutPrefix(word, "--")
				_, isOption := command.Option(name)
				return isFlag && !isOption && name != "ccache-remote"
			}
			if slices.ContainsFunc(words, isUnknown) {
				continue
			}
			title := strings.ReplaceAll(strings.Join(words, " "), "s3cret", "TOKEN")
			job, problems := resolveJob(t, cmdline.Host(""), words...)
			if problems != nil {
				text.blocks = append(text.blocks, "\n$ "+title+"\nrefused\n")
				continue
			}
			text.addBuild(t, title, planContainers(t, settings, job))
		}
		assert.NotContains(t, text.String(), "s3cret")
		checkGolden(t, "containers/"+command.Name+".txt", text.String())
	}
}

func TestGoldenContainerPlansOfOtherEnginesAndTools(t *testing.T) {
	t.Parallel()
	var text planText
	job, _ := resolveJob(t, cmdline.Host(""), "build-ggml", "--source", "any")
	arm64 := container.Settings{EnginePlatform: "linux/arm64", Inputs: map[string]bool{container.BaseInput: true}}
	text.addBuild(t, "build-ggml with --base, on an arm64 engine", planContainers(t, arm64, job))

	text.blocks = append(text.blocks, "\n$ the tools\n")
	p := container.NewPlanner(moduleSettings(container.GitCredentialsInput))
	var call spec.Call
	call.Run.Tree, call.Run.OtherTree, call.Run.Trees = "before", "after", spec.Paths{"tree-0", "tree-1"}
	call.Run.Package.Name, call.Run.Verify.JSON = "acme", true
	call.Run.Cache.MaxDays, call.Run.Cache.From, call.Run.Cache.Build = 1, "from", "build-llama --cuda"
	call.Run.Project.Dir, call.Run.Project.Engines = spec.ProjectDir, []string{"llama"}
	for _, tool := range []spec.Command{run.PackageCommand, run.DiffCommand, run.VerifyCommand, run.KeyCommand} {
		text.add(p.Tool(tool, call))
	}
	for _, tool := range []spec.Command{run.ShowCommand, run.PruneCommand, run.ExportCommand, run.LoadCommand} {
		text.add(p.CacheTool(tool, call))
	}
	text.add(p.Update(call))
	checkGolden(t, "containers/others.txt", text.String())
}

// Dagger passes a default as if the user had typed it.
func TestDaggersDefaultsChangeNoBuild(t *testing.T) {
	t.Parallel()
	compared := 0
	for _, line := range goldenDryRuns {
		words, err := shellquote.Split(line)
		require.NoError(t, err)
		if words[0] != "kiln" {
			continue
		}
		want, wantProblems := resolveJob(t, spec.Unchecked(container.Platform), words[1:]...)
		for _, option := range want.Command.Options {
			if option.DaggerDefault == "" || slices.Contains(words, option.Flag()) {
				continue
			}
			explicit := slices.Concat(words[1:], []string{option.Flag(), option.DaggerDefault})
			got, problems := resolveJob(t, spec.Unchecked(container.Platform), explicit...)
			assert.Equal(t, wantProblems, problems, explicit)
			assert.Equal(t, want.Build, got.Build, explicit)
			compared++
		}
	}
	assert.Greater(t, compared, 50)
}
