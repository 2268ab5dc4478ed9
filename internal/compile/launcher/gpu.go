package launcher

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/timing"
)

// A GPU compiler reads its source once for the host and once for each architecture, and each pass can see other code.
// ccache runs the compiler with -E, or reads its list of headers, and both can show a single pass. So ccache runs such
// a compiler through RunPrefix, which shows it every pass.

// dialect is a kind of compile with several passes.
type dialect string

const (
	cuda dialect = "CUDA"
	hip  dialect = "HIP"
	sycl dialect = "SYCL"
)

// dialectOf returns the empty string for a compile with one pass. A project can compile GPU code as C++, through a flag
// or through its choice of compiler.
func dialectOf(language string, compile []string) dialect {
	switch {
	case language == "CUDA":
		return cuda
	case slices.Contains(compile, "-fsycl"):
		return sycl
	case language == "HIP", optionValue(compile, "-x") == "hip", slices.ContainsFunc(compile, hipFlag.MatchString),
		filepath.Base(compile[0]) == "hipcc":
		return hip
	}
	return ""
}

var hipFlag = regexp.MustCompile(`^(-xhip$|--offload-arch=)`)

// everyPass is in the key of every GPU object. It keeps out the objects that were keyed on one pass.
const everyPass = "every pass\n"

// gpuVariable is the environment variable that holds the gpuCompile as JSON.
const gpuVariable = "KILN_GPU_COMPILE"

// gpuCompile is what RunPrefix needs to know besides the command that ccache gives it.
type gpuCompile struct {
	Dialect dialect
	Object  string
	Threads int
	// Scratch is a directory for this compile alone.
	Scratch string
}

// reusedFile exists once the compiler has run. It holds the number of kernels that came from the cache.
func (g gpuCompile) reusedFile() string { return filepath.Join(g.Scratch, "reused") }

// env returns ccache's environment with the prefixes.
func (g gpuCompile) env(env []string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A prefix is a script, because older releases of ccache take each word of a prefix for a program.
	for _, stage := range []string{preprocessStage, compileStage} {
		script := "#!/bin/sh\nexec " + shellquote.Join(self, PrefixCommand, stage) + ` "$@"` + "\n"
		if err := os.WriteFile(filepath.Join(g.Scratch, stage), []byte(script), 0o755); err != nil {
			return nil, err
		}
	}
	data, _ := json.Marshal(g) // strings and numbers always encode
	env = append(env, gpuVariable+"="+string(data), "CCACHE_PREFIX_CPP="+filepath.Join(g.Scratch, preprocessStage))
	if !isProbe() {
		env = append(env, prefixVariable+"="+filepath.Join(g.Scratch, compileStage))
	}
	return env, nil
}

// runGPU is runCcache for a compile with several passes. It also counts the kernels.
func (c Config) runGPU(ctx context.Context, g gpuCompile, args, env []string) (*result, error) {
	var err error
	g.Scratch, err = os.MkdirTemp(c.Temp, "gpu-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(g.Scratch)
	env, err = g.env(env)
	if err != nil {
		return nil, err
	}
	r, err := c.runCcache(ctx, args, env)
	if err != nil || r.status() != 0 || isProbe() {
		return r, err
	}
	keys := takeKernelKeys(&r.stdout)
	archs := jobs.CountArchs(args)
	if g.Dialect == cuda {
		// nvcc has a default architecture.
		archs = max(archs, len(keys), 1)
	}
	reused, err := files.ReadJSON[int](g.reusedFile())
	if wasHit := errors.Is(err, fs.ErrNotExist); wasHit {
		reused, err = archs, nil
		kernelStore{ctx, c, g.Scratch}.touch(keys)
	}
	r.kernels = timing.Kernels{Compiled: archs - reused, Reused: reused}
	return r, err
}

// kernelLine starts a line of the compiler's standard output that has the key of one kernel. ccache stores those lines
// with the object, so a hit knows its kernels too.
const kernelLine = "kiln-kernel "

// takeKernelKeys removes those lines from the output, and returns their keys.
func takeKernelKeys(output *bytes.Buffer) []string {
	var keys []string
	var rest bytes.Buffer
	for line := range bytes.Lines(output.Bytes()) {
		if key, isKey := bytes.CutPrefix(line, []byte(kernelLine)); isKey {
			keys = append(keys, string(bytes.TrimSpace(key)))
		} else {
			rest.Write(line)
		}
	}
	*output = rest
	return keys
}
