package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"dagger/kiln/internal/compile/nvcc"
	"dagger/kiln/internal/sys/files"
)

// PrefixCommand is the hidden kiln subcommand that calls RunPrefix.
const PrefixCommand = "ccache-prefix"

// The stages of RunPrefix.
const (
	preprocessStage = "preprocess"
	compileStage    = "compile"
)

// RunPrefix runs a GPU compiler's command for ccache, which needs either the preprocessed source or the object. It
// returns the exit status.
func RunPrefix(ctx context.Context, stage string, command []string) (int, error) {
	c, configErr := fromEnv[Config](configVariable)
	g, err := fromEnv[gpuCompile](gpuVariable)
	if err := errors.Join(configErr, err); err != nil {
		return 0, err
	}
	if stage == preprocessStage {
		err = g.preprocess(command)
	} else {
		err = g.compile(ctx, c, command)
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return exitStatus(exit.ProcessState), nil
	}
	return 0, err
}

func (g gpuCompile) nvcc() nvcc.Compiler {
	return nvcc.Compiler{Scratch: g.Scratch, Threads: g.Threads, Messages: os.Stderr}
}

// passFlags has, for each run of a clang-based compiler's preprocessor, the flags that choose the passes. With
// --offload-new-driver, -E alone shows only the host's pass.
var passFlags = map[dialect][][]string{
	hip:  {{"--cuda-host-only"}, {"--cuda-device-only"}},
	sycl: {nil, {"-fsycl-device-only"}},
}

// preprocess writes the source as every pass sees it. The command has -E, and from some releases of ccache also -o.
func (g gpuCompile) preprocess(command []string) error {
	path := optionValue(command, "-o")
	if i := slices.Index(command, "-o"); path != "" {
		command = slices.Delete(command, i, i+2)
	}
	if path == "" || path == "-" {
		return g.writePasses(command, os.Stdout)
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(g.writePasses(command, out), out.Close())
}

func (g gpuCompile) writePasses(command []string, out io.Writer) error {
	if g.Dialect == cuda {
		command = slices.DeleteFunc(command, func(arg string) bool { return arg == "-E" })
		return g.nvcc().Preprocess(append(command, "-c", "-o", g.Object), out)
	}
	// Compressed text would hide the names of the headers from ccache.
	command = slices.DeleteFunc(command, func(arg string) bool { return strings.HasPrefix(arg, "--offload-compress") })
	runs := passFlags[g.Dialect]
	if slices.ContainsFunc(command, func(arg string) bool { return strings.HasSuffix(arg, "-device-only") }) {
		runs = [][]string{nil}
	}
	for _, flags := range runs {
		if err := runTo(out, slices.Concat(command, flags)); err != nil {
			return err
		}
	}
	return nil
}

func (g gpuCompile) compile(ctx context.Context, c Config, command []string) error {
	if g.Dialect != cuda || !c.PinnedNVCC {
		return errors.Join(runTo(os.Stdout, command), files.WriteJSON(g.reusedFile(), 0))
	}
	kernels, err := g.nvcc().Compile(command, kernelStore{ctx, c, g.Scratch})
	if err != nil {
		return err
	}
	reused := 0
	for _, kernel := range kernels {
		if kernel.Key != "" {
			fmt.Println(kernelLine + kernel.Key)
		}
		if kernel.Reused {
			reused++
		}
	}
	return files.WriteJSON(g.reusedFile(), reused)
}

func runTo(out io.Writer, args []string) error {
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, out, os.Stderr
	return command.Run()
}
