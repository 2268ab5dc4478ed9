package target

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Where a program finds CUDA's libraries.
const (
	RuntimeSystem = "system"
	RuntimeBundle = "bundle"
	RuntimePip    = "pip"
)

// CUDARuntimes lists the values of --cuda-runtime, the default first.
var CUDARuntimes = []string{RuntimeSystem, RuntimeBundle, RuntimePip}

// RuntimeDir holds the libraries that a tree brings along for its programs. It is apart from lib/,
// so that no user's link picks them up.
const RuntimeDir = "lib/runtime"

// RunPath lists where a binary in bin/ or lib/ looks for libraries.
func (t Target) RunPath() []string {
	if t.Platform == MacOS {
		return []string{"@loader_path", "@loader_path/../lib"}
	}
	dirs := []string{"$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../" + RuntimeDir}
	if t.CUDARuntime == RuntimePip {
		// For a tree that is a directory of site-packages, or a directory in one. CUDA 13's wheels share cu13.
		for _, sitePackages := range []string{"$ORIGIN/../..", "$ORIGIN/../../.."} {
			for _, wheel := range []string{"cuda_runtime", "cublas", "cu13"} {
				dirs = append(dirs, sitePackages+"/nvidia/"+wheel+"/lib")
			}
		}
	}
	return dirs
}

// CUDASwitches lists the values of --cuda-options that take no number.
var CUDASwitches = []string{"force-mmq", "force-cublas", "fa-all-quants"}

// PeerMaxBatchSize is the one value of --cuda-options that takes a number.
const PeerMaxBatchSize = "peer-max-batch-size"

var peerMaxBatchSize = regexp.MustCompile(`^` + PeerMaxBatchSize + `=\d+$`)

// CheckCUDAOption refuses what is not a value of --cuda-options.
func CheckCUDAOption(option string) error {
	if slices.Contains(CUDASwitches, option) || peerMaxBatchSize.MatchString(option) {
		return nil
	}
	return fmt.Errorf("unknown value %q: choose from %s, %s=N", option, strings.Join(CUDASwitches, ", "), PeerMaxBatchSize)
}

// CUDAVariable returns the variable of ggml's that a value of --cuda-options sets, and to what.
func CUDAVariable(option string) (name, value string) {
	option, value, numbered := strings.Cut(option, "=")
	if !numbered {
		value = "ON"
	}
	return "GGML_CUDA_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_")), value
}
