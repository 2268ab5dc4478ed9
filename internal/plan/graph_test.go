package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// fake is a step that writes the directory of its own name.
type fake struct {
	name   string
	inputs []string
	early  bool
	run    func(Env) error
}

func (f *fake) Name() string { return f.name }
func (f *fake) Needs() Needs {
	return Needs{Inputs: f.inputs, Outputs: []string{f.name}, Early: f.early}
}

func (f *fake) Run(_ context.Context, env Env, _ *proc.Log) error { return f.run(env) }

func (f *fake) Commands(context.Context, *DryRun) (Script, error) {
	return Script{Comment: "a comment", Commands: []proc.Command{{Args: []string{"cat"}, Stdin: "a b\nc"}}}, nil
}

func TestAStepStartsAfterItsInputsAndAfterEveryEarlyStep(t *testing.T) {
	testkit.Property(t, func(rt *rapid.T) {
		var graph Graph
		var early []string
		earlyCount := rapid.IntRange(0, 4).Draw(rt, "early steps")
		for i := range rapid.IntRange(1, 9).Draw(rt, "steps") {
			step := &fake{name: fmt.Sprint(i), early: i < earlyCount}
			for j := range i {
				if rapid.Bool().Draw(rt, "reads") {
					step.inputs = append(step.inputs, fmt.Sprint(j))
				}
			}
			if step.early {
				early = append(early, step.name)
			}
			graph = append(graph, step)
		}
		var mutex sync.Mutex
		var done []string
		require.NoError(rt, graph.Walk(t.Context(), func(_ context.Context, step Step) error {
			mutex.Lock()
			defer mutex.Unlock()
			wanted := step.Needs().Inputs
			if !step.Needs().Early {
				wanted = slices.Concat(wanted, early)
			}
			for _, name := range wanted {
				if !slices.Contains(done, name) {
					return fmt.Errorf("%s ran before %s", step.Name(), name)
				}
			}
			done = append(done, step.Name())
			return nil
		}))
		assert.Len(rt, done, len(graph))
	})
}

func TestAFailureCancelsTheRunningStepsAndStartsNoOther(t *testing.T) {
	failure, started := errors.New("it broke"), make(chan struct{})
	graph := Graph{&fake{name: "fails"}, &fake{name: "waits"}, &fake{name: "later", inputs: []string{"fails"}}}
	err := graph.Walk(t.Context(), func(ctx context.Context, step Step) error {
		switch step.Name() {
		case "fails":
			<-started
			return failure
		case "waits":
			close(started)
			<-ctx.Done()
		default:
			t.Error("a step ran after the step that it depends on had failed")
		}
		return ctx.Err()
	})
	assert.ErrorIs(t, err, failure)
}

func TestAPackedStepReadsAndLeavesOnlyArchives(t *testing.T) {
	env := Env{Work: t.TempDir(), Log: io.Discard}
	first := &fake{name: "a", run: func(env Env) error { return files.Write(env.Path("a", "x"), []byte("text")) }}
	second := &fake{name: Tree, inputs: []string{"a"}, run: func(env Env) error {
		return files.CopyAll(env.Path(Tree), os.DirFS(env.Path("a")))
	}}
	require.NoError(t, RunPacked(t.Context(), first, env))
	require.NoError(t, RunPacked(t.Context(), second, env))
	assert.Equal(t, []string{"a.tar", "timings/a", "timings/tree", "tree/x"}, testkit.List(t, env.Work))
	assert.Equal(t, "text", testkit.Read(t, env.Path(Tree, "x")))
}

func TestADryRunIsAShellScript(t *testing.T) {
	lines, err := Graph{&fake{name: "a"}}.DryRun(t.Context(), Env{})
	require.NoError(t, err)
	assert.Equal(t, "# a: a comment", lines[0])
	out, err := proc.Command{Args: []string{"/bin/sh", "-c", lines[1]}, Env: os.Environ()}.Output(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "a b\nc", out)
}
