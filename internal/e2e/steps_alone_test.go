package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run/container"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

// isolated runs the steps of a container plan on this machine, each in a new work directory with only its own mounts.
type isolated struct {
	machine
	container.Build
	// left has the work directory that each step left.
	left map[*container.Container]string
}

func newIsolated(t *testing.T, m machine, args ...string) isolated {
	t.Helper()
	host := spec.Unchecked(container.Platform)
	host.Contains = func(dir spec.Directory, name string) bool { return files.Exists(os.DirFS(string(dir)), name) }
	job, problems := resolveJob(t, host, args...)
	require.Empty(t, problems)
	return isolated{m, planContainers(t, moduleSettings(), job), map[*container.Container]string{}}
}

// try runs one step with some of its mounts. It returns what is left of the work directory, and the log.
func (i isolated) try(t *testing.T, s plan.Step, mounts []container.Mount) (left, log string, err error) {
	t.Helper()
	c, work := i.Containers[s], i.cache.Work(0)
	local := func(path string) string { return strings.Replace(path, container.WorkDir, work, 1) }
	require.NoError(t, os.RemoveAll(work))
	for _, entry := range c.Copies {
		require.NoError(t, files.Write(local(entry.Path), []byte(entry.Text)))
	}
	for _, mount := range mounts {
		target := mount.Input
		if mount.From != nil {
			target = filepath.Join(i.left[mount.From], mount.Name)
		}
		require.NoError(t, files.Symlink(target, local(mount.Path)))
	}
	programs := t.TempDir()
	for name, isNeeded := range map[string]bool{"git": s.Needs().Git, "micromamba": s.Needs().Locks != nil} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		if isNeeded {
			require.NoError(t, os.Symlink(path, filepath.Join(programs, name)))
		}
	}
	command := kiln(c.Args[1:]...).with(i.cacheEnv, "PATH="+programs)
	for _, variable := range slices.Concat(c.Env, c.Volatile) {
		command = command.with(variable.Name + "=" + local(variable.Value))
	}
	out, err := command.exec(t).CombinedOutput()
	left = filepath.Join(t.TempDir(), "work")
	cmd("mv", work, left).run(t)
	return left, string(out), err
}

// run returns the output.
func (i isolated) run(t *testing.T) string {
	t.Helper()
	var left string
	for _, s := range i.Graph {
		var log string
		var err error
		left, log, err = i.try(t, s, i.Containers[s].Mounts)
		require.NoError(t, err, log)
		i.left[i.Containers[s]] = left
	}
	return filepath.Join(left, plan.Tree)
}

// checkEachInputIsNeeded shows that run would notice a step whose Needs had lost any one of its inputs.
func (i isolated) checkEachInputIsNeeded(t *testing.T) {
	t.Helper()
	for _, s := range i.Graph {
		mounts := i.Containers[s].Mounts
		for n, mount := range mounts {
			// RunPacked would only miss the archive, so the step gets an empty one, as if it had no such input.
			fewer, empty := slices.Clone(mounts), t.TempDir()
			fewer[n].Source = container.Source{Input: empty}
			if mount.IsFile {
				fewer[n].Input = filepath.Join(testkit.Write(t, empty, map[string]string{"empty.tar": ""}), "empty.tar")
			}
			left, _, err := i.try(t, s, fewer)
			isSame := err == nil && slices.Equal(outputHashes(t, s, left), outputHashes(t, s, i.left[i.Containers[s]]))
			assert.False(t, isSame, "%s gives the same output without %s", s.Name(), mount.Path)
		}
	}
}

func outputHashes(t *testing.T, s plan.Step, work string) (hashes []string) {
	t.Helper()
	for _, output := range s.Needs().Outputs {
		name := plan.Packed(output)
		if name == "" {
			name = filepath.Join(output, manifest.Path)
		}
		sum, err := files.SHA256(filepath.Join(work, name))
		require.NoError(t, err)
		hashes = append(hashes, sum)
	}
	return hashes
}

func TestHeavyEachStepOfATreeRunsAloneAndGivesTheCommandLinesOutput(t *testing.T) {
	t.Parallel()
	m, repository := newMachine(t), smallLlama(t)
	patches := testkit.Write(t, t.TempDir(), map[string]string{
		"1.patch": patchFor(t, repository, "src/llama.cpp", "return result;", "return result + 1;"),
	})
	testkit.Commit(t, repository)
	tree := []string{
		"build-llama", "--repo", repository, "--ref", "main", "--patch", patches, "--programs", "llama-cli",
	}
	stack := stackFlags(t, smallGGML(), "883")
	for name, args := range map[string][]string{"tree": tree, "stack": stack} {
		t.Run(name, func(t *testing.T) {
			want, _ := kiln(args...).with(m.cacheEnv).build(t)
			steps := newIsolated(t, m, args...)
			assert.Equal(t, testkit.Read(t, want, manifest.Path), testkit.Read(t, steps.run(t), manifest.Path))
			if name == "tree" {
				steps.checkEachInputIsNeeded(t)
			}
		})
	}
	t.Run("shard", func(t *testing.T) {
		want, _ := kiln(tree...).with(m.cacheEnv).build(t)
		exports := t.TempDir()
		for _, shard := range []string{"1", "2"} {
			m.empty(t)
			export := newIsolated(t, m, append(tree, "--shard", shard+"/2")...).run(t)
			assert.FileExists(t, filepath.Join(export, ccache.Archive))
			cmd("mv", export, filepath.Join(exports, shard)).run(t)
		}
		kiln("cache", "load", "--from", exports).with(m.empty(t)).run(t)
		joined, log := kiln(tree...).with(m.cacheEnv).build(t)
		assertAllHits(t, log)
		assert.Equal(t, testkit.Read(t, want, manifest.Path), testkit.Read(t, joined, manifest.Path))
	})
	t.Run("the shell after a failure", func(t *testing.T) {
		source := smallLlama(t)
		appendTo(t, source, "ggml/src/ggml-backend-reg.cpp", "int broken = undeclared_one;")
		steps := newIsolated(t, m, "build-llama", "--source", source)
		ggml := steps.Graph[1]
		steps.Graph = steps.Graph[:1]
		steps.run(t)
		left, _, err := steps.try(t, ggml, steps.Containers[ggml].Mounts)
		require.Error(t, err)
		cmd("mv", left, m.cache.Work(0)).run(t)
		shell := cmd("/bin/sh", "-i", "-c", "pwd; ninja").with("ENV=" + filepath.Join(m.cache.Work(0), "shell.sh"))
		assert.Regexp(t, `(?s)/build/ggml\n.*'undeclared_one' was not declared`, shell.fail(t))
	})
}

func TestHeavyEachStepOfAWheelRunsAloneAndGivesTheCommandLinesOutput(t *testing.T) {
	t.Parallel()
	m, args := newMachine(t), []string{"build-pytorch", "--source", pytorchSource(t, "setuptools")}
	want, _ := kiln(args...).with(m.cacheEnv).build(t)
	steps := newIsolated(t, m, args...)
	assert.Equal(t, testkit.Read(t, want, manifest.Path), testkit.Read(t, steps.run(t), manifest.Path))
	steps.checkEachInputIsNeeded(t)
}
