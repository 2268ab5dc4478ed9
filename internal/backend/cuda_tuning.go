package backend

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// CUDASwitches lists the values of --cuda-options that take no number.
var CUDASwitches = []string{"force-mmq", "force-cublas", "fa-all-quants"}

// PeerMaxBatchSize is the only value of --cuda-options that takes a number.
const PeerMaxBatchSize = "peer-max-batch-size"

var peerMaxBatchSize = regexp.MustCompile(`^` + PeerMaxBatchSize + `=\d+$`)

// CheckCUDAOption refuses an unknown value of --cuda-options.
func CheckCUDAOption(option string) error {
	if slices.Contains(CUDASwitches, option) || peerMaxBatchSize.MatchString(option) {
		return nil
	}
	return fmt.Errorf("unknown value %q: choose from %s, %s=N",
		option, strings.Join(CUDASwitches, ", "), PeerMaxBatchSize)
}

// CUDAVariable returns the CMake variable that a value of --cuda-options sets, and the variable's value.
func CUDAVariable(option string) (name, value string) {
	option, value, numbered := strings.Cut(option, "=")
	if !numbered {
		value = "ON"
	}
	return "GGML_CUDA_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_")), value
}
