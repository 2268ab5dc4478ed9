package launcher

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/timing"
)

// Run runs a compiler command through ccache, once there is a core and memory for it. It returns the exit status.
func Run(ctx context.Context, language string, compile []string) (int, error) {
	c, err := fromEnv[Config](configVariable)
	if err != nil {
		return 0, err
	}
	record := timing.Compile{Object: optionValue(compile, "-o"), Source: optionValue(compile, "-c"), Language: language}
	share, err := c.shareOf(record.Object)
	if err != nil {
		return 0, err
	}
	release, err := c.reserveCore(ctx, record.Object)
	if err != nil {
		return 0, err
	}
	defer release()
	result, err := c.attempt(ctx, language, compile, share)
	if err == nil && c.Memory > 0 && result.lackedMemory() {
		fmt.Fprintln(os.Stderr, record.Source, "ran out of memory, so it runs again with no other compiler running")
		result, err = c.attempt(ctx, language, compile, Share{Memory: c.Memory, Threads: 1})
	}
	if err != nil {
		return 0, err
	}
	_, _ = os.Stdout.Write(result.stdout.Bytes()) // Ninja has gone if these writes fail
	_, _ = os.Stderr.Write(result.stderr.Bytes())
	if result.status() != 0 || c.Timings == "" {
		return result.status(), nil
	}
	record.Took = result.took
	record.Kernels = result.kernels
	record.CPU = result.state.UserTime() + result.state.SystemTime()
	record.Memory = result.state.SysUsage().(*syscall.Rusage).Maxrss * maxrssUnit
	return 0, record.Append(c.Timings)
}

// fromEnv reads a value that a parent process has put into a variable.
func fromEnv[T any](variable string) (T, error) {
	var value T
	if err := json.Unmarshal([]byte(os.Getenv(variable)), &value); err != nil {
		return value, fmt.Errorf("this is an internal command that only kiln's builds can run: %w", err)
	}
	return value, nil
}

func (c Config) attempt(ctx context.Context, language string, compile []string, share Share) (*result, error) {
	release, err := c.reserveMemory(ctx, share.Memory)
	if err != nil {
		return nil, err
	}
	defer release()
	if optionValue(compile, "-x") == "ir" {
		// LLVM IR has no paths left to map, and ccache does not cache it.
		return execute(compile, os.Environ(), (*exec.Cmd).Wait)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	args, env, err := c.ccacheCommand(language, compile, dir, share.Threads)
	if err != nil {
		return nil, err
	}
	g := gpuCompile{Dialect: dialectOf(language, compile), Object: optionValue(compile, "-o")}
	if g.Dialect == "" {
		return c.runCcache(ctx, args, env)
	}
	g.Threads = cmp.Or(ownThreads(compile), share.Threads)
	return c.runGPU(ctx, g, args, env)
}

// result is how a program ended.
type result struct {
	stdout, stderr bytes.Buffer
	state          *os.ProcessState
	took           time.Duration
	kernels        timing.Kernels
}

// execute starts a program and calls wait. A program that fails gives a result, and no error.
func execute(args, env []string, wait func(*exec.Cmd) error) (*result, error) {
	var r result
	command := exec.Command(args[0], args[1:]...)
	command.Env = env
	command.Stdin = os.Stdin
	command.Stdout = &r.stdout
	command.Stderr = &r.stderr
	// A compiler whose ccache was killed keeps the output open.
	command.WaitDelay = time.Second
	start := time.Now()
	if err := command.Start(); err != nil {
		return nil, err
	}
	err := wait(command)
	_, hasFailed := errors.AsType[*exec.ExitError](err)
	if err != nil && !hasFailed && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, err
	}
	r.state = command.ProcessState
	r.took = time.Since(start)
	return &r, nil
}

func (r *result) status() int { return exitStatus(r.state) }

// exitStatus returns the exit status as a shell would.
func exitStatus(state *os.ProcessState) int {
	status := state.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func (r *result) lackedMemory() bool {
	// clang is a single process, so no driver is left to report a kill, and ccache exits with 255.
	killedSilently := r.status() == 255 && r.stderr.Len() == 0
	killed := r.status() == 128+int(syscall.SIGKILL)
	return killed || killedSilently || r.status() != 0 && jobs.OutOfMemory.Match(r.stderr.Bytes())
}
