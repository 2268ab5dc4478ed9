package backend

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CUDAArch is one entry of --gpu-archs.
type CUDAArch struct {
	// Number is the compute capability without its dot: 86, 120.
	Number int
	// Variant is "a" for code that runs on this GPU alone, "f" for its family, or empty.
	Variant string
	// Kind is "-real" for machine code, "-virtual" for PTX, or empty for both.
	Kind string
}

var cudaArchPattern = regexp.MustCompile(`^(sm_|compute_)?([1-9]\d?)\.?(\d)([af]?)(?:(-real|-virtual)|\+ptx)?$`)

// ParseCUDAArch reads CMake's spelling (86, 90a-real), nvcc's (sm_86, compute_86), nvidia-smi's (8.6) and
// PyTorch's (8.6+PTX).
func ParseCUDAArch(text string) (CUDAArch, error) {
	match := cudaArchPattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return CUDAArch{}, fmt.Errorf("%q is not a CUDA architecture: "+
			"give compute capabilities such as 86, 90-real or 90-virtual "+
			"(`nvidia-smi --query-gpu=compute_cap --format=csv` prints yours)", text)
	}
	number, err := strconv.Atoi(match[2] + match[3])
	arch := CUDAArch{Number: number, Variant: match[4], Kind: match[5]}
	if match[1] == "compute_" && arch.Kind == "" {
		arch.Kind = "-virtual"
	}
	// ggml rewrites 12x to 12xa, for the FP4 instructions. Doing so here keeps the manifest true.
	if arch.Number/10 == 12 && arch.Variant == "" {
		arch.Variant = "a"
	}
	return arch, err
}

// String is CMake's spelling.
func (a CUDAArch) String() string { return strconv.Itoa(a.Number) + a.Variant + a.Kind }

// CheckCUDAArch parses text and refuses an architecture that is not among those that the toolkit knows.
func CheckCUDAArch(text string, known []int) (CUDAArch, error) {
	arch, err := ParseCUDAArch(text)
	switch {
	case err != nil:
		return arch, err
	case !slices.Contains(known, arch.Number):
		return arch, fmt.Errorf("this CUDA toolkit does not know architecture %s: "+
			"choose from %s, or use another CUDA version", text, strings.Trim(fmt.Sprint(known), "[]"))
	case arch.Variant == "a" && arch.Number < 90, arch.Variant == "f" && arch.Number < 100:
		return arch, fmt.Errorf("architecture %d has no %q variant: use %d%s",
			arch.Number, arch.Variant, arch.Number, arch.Kind)
	}
	return arch, nil
}

// Machine code for the GPUs in common use, so that they need no recent driver to compile PTX;
// PTX for old GPUs, and the PTX of 90 for every later GPU.
var portableCUDAArchs = []CUDAArch{
	{50, "", "-virtual"},
	{61, "", "-virtual"},
	{70, "", "-real"},
	{75, "", "-real"},
	{80, "", "-real"},
	{86, "", "-real"},
	{89, "", "-real"},
	{90, "", ""},
	// This also runs on 10.3. ggml has no code of its own for either, so a second entry would compile the same kernels.
	{100, "", "-real"},
	{120, "a", "-real"},
	{121, "a", "-real"},
}

// DefaultCUDAArchs lists the portable architectures that the toolkit knows.
func DefaultCUDAArchs(known []int) []string {
	var archs []string
	for _, arch := range portableCUDAArchs {
		if slices.Contains(known, arch.Number) {
			archs = append(archs, arch.String())
		}
	}
	return archs
}
