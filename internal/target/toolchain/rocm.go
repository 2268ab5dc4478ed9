package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"

	"dagger/kiln/internal/sys/proc"
)

func (t *Tools) useROCm(ctx context.Context, s Spec) error {
	root, err := findROCm(s.ROCmPath)
	if err != nil {
		return err
	}
	t.ROCm = root
	t.Prefixes = append(t.Prefixes, root)
	hipconfig := filepath.Join(root, "bin", "hipconfig")
	t.HIPVersion, err = t.output(ctx, hipconfig, "--version")
	if err != nil {
		return err
	}
	t.HIPCXX = s.Compilers["HIP"]
	if t.HIPCXX == "" {
		dir, err := t.output(ctx, hipconfig, "--hipclangpath")
		if err != nil {
			return err
		}
		t.HIPCXX = filepath.Join(dir, "clang++")
	}
	t.env = append(t.env, "HIPCXX="+t.HIPCXX, "HIP_PLATFORM=amd")
	// A Linux distribution's clang finds its device libraries by itself. ROCM_PATH would make it expect AMD's directory
	// layout.
	if root != "/usr" {
		t.env = append(t.env, "ROCM_PATH="+root)
	}
	return nil
}

// findROCm returns ROCm's directory with symbolic links resolved. Since ROCm 7.14, /opt/rocm contains only links into
// the real directory, and lacks the version file.
func findROCm(given string) (string, error) {
	candidates := []string{"hipconfig", "/opt/rocm/bin/hipconfig"}
	if given != "" {
		candidates = []string{filepath.Join(given, "bin", "hipconfig")}
	}
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(filepath.Dir(path)), err
	}
	return "", fmt.Errorf("there is no ROCm in %s: install ROCm with hipBLAS and rocBLAS, "+
		"pass its directory with --rocm-path, or use `dagger call`, which builds in AMD's image",
		cmp.Or(given, "/opt/rocm or on PATH"))
}

// HIPCC returns ROCm's compiler driver, for a project that compiles all its C++ as HIP.
func (t Tools) HIPCC() string { return filepath.Join(t.ROCm, "bin", "hipcc") }

// LLVMDir returns the directory of ROCm's compiler with symbolic links resolved. The directory also contains llvm-link
// and the other LLVM tools.
func (t Tools) LLVMDir() string {
	compiler, err := filepath.EvalSymlinks(t.HIPCXX)
	if err != nil {
		return filepath.Dir(t.HIPCXX) // HIPArchs reports a compiler that is missing
	}
	return filepath.Dir(compiler)
}

var gfxName = regexp.MustCompile(`\bgfx[\w-]+`)

// HIPArchs asks ROCm's compiler which architectures it compiles for.
func (t Tools) HIPArchs(ctx context.Context) ([]string, error) {
	// clang prints the list on standard error.
	out, err := proc.Command{
		Args: []string{t.HIPCXX, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"},
		Env:  t.SearchEnv,
	}.Stream(ctx, io.Discard)
	if err != nil {
		return nil, fmt.Errorf("%s does not compile for AMD's GPUs: %w\n%s", t.HIPCXX, err, out)
	}
	return gfxName.FindAllString(out, -1), nil
}
