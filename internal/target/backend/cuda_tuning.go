package backend

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The names in --cuda-options.
const (
	ForceMMQ         = "force-mmq"
	ForceCuBLAS      = "force-cublas"
	FAAllQuants      = "fa-all-quants"
	FAQuants         = "fa-quants"
	PeerMaxBatchSize = "peer-max-batch-size"
)

// CUDASwitches lists the names in --cuda-options that take no value.
var CUDASwitches = []string{ForceMMQ, ForceCuBLAS, FAAllQuants}

// CUDAConflicts lists the pairs of names in --cuda-options of which ggml would ignore one.
var CUDAConflicts = [][2]string{{ForceMMQ, ForceCuBLAS}, {FAAllQuants, FAQuants}}

// PairSeparator joins the pairs in fa-quants. ggml's own separators, the comma and the semicolon, end a list's item.
const PairSeparator = "+"

const faQuantsExample = FAQuants + "=q8_0-q8_0" + PairSeparator + "q8_0-q4_0"

var (
	peerMaxBatchSize = regexp.MustCompile(`^` + PeerMaxBatchSize + `=\d+$`)
	// The name of a type has a digit, unlike that of a switch.
	typePair = regexp.MustCompile(`^[a-z]+\d\w*-[a-z]+\d\w*$`)
)

// ParseCUDAOption checks a value of --cuda-options, and returns its one spelling.
func ParseCUDAOption(option string) (string, error) {
	name, value, _ := strings.Cut(option, "=")
	firstPair, _, _ := strings.Cut(option, PairSeparator)
	switch {
	case slices.Contains(CUDASwitches, option), peerMaxBatchSize.MatchString(option), option == FAQuants+"=all":
		return option, nil
	case name == FAQuants:
		return parseFAQuants(value)
	case typePair.MatchString(firstPair):
		return option, fmt.Errorf("%q is not part of %s: join the pairs with %s, as in %s",
			option, FAQuants, PairSeparator, faQuantsExample)
	}
	return option, fmt.Errorf("unknown value %q: choose from %s, %s=K-V+K-V, %s=N",
		option, strings.Join(CUDASwitches, ", "), FAQuants, PeerMaxBatchSize)
}

// parseFAQuants sorts the pairs, because ggml compiles their list into the library. Only ggml's source knows the types.
func parseFAQuants(value string) (string, error) {
	pairs := strings.Split(value, PairSeparator)
	for _, pair := range pairs {
		if !typePair.MatchString(pair) {
			return FAQuants + "=" + value, fmt.Errorf("%q in %s is not a type for K and a type for V: "+
				"give pairs as in %s, or %s=all", pair, FAQuants, faQuantsExample, FAQuants)
		}
	}
	slices.Sort(pairs)
	return FAQuants + "=" + strings.Join(slices.Compact(pairs), PairSeparator), nil
}

// CUDAOptionName returns a value of --cuda-options up to its equals sign.
func CUDAOptionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

// CUDAVariable returns the CMake variable that a value of --cuda-options sets, and the variable's value.
func CUDAVariable(option string) (name, value string) {
	option, value, hasValue := strings.Cut(option, "=")
	if !hasValue {
		value = "ON"
	}
	name = "GGML_CUDA_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
	return name, strings.ReplaceAll(value, PairSeparator, ";")
}
