package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"

	"dagger/kiln/internal/proc"
)

func (t *Tools) useROCm(ctx context.Context, s Spec) error {
	root, err := findROCm(s.ROCmPath)
	if err != nil {
		return err
	}
	t.ROCm = root
	t.Prefixes = append(t.Prefixes, root)
	hipconfig := filepath.Join(root, "bin", "hipconfig")
	if t.HIPVersion, err = t.output(ctx, hipconfig, "--version"); err != nil {
		return err
	}
	if t.HIPCXX = s.Compilers["HIP"]; t.HIPCXX == "" {
		dir, err := t.output(ctx, hipconfig, "--hipclangpath")
		if err != nil {
			return err
		}
		t.HIPCXX = filepath.Join(dir, "clang++")
	}
	t.env = append(t.env, "HIPCXX="+t.HIPCXX, "HIP_PLATFORM=amd")
	// A distribution's clang knows where its device libraries are, unless this sends it to look in AMD's layout.
	if root != "/usr" {
		t.env = append(t.env, "ROCM_PATH="+root)
	}
	return nil
}

// findROCm returns the directory that ROCm really is in. From 7.14, /opt/rocm holds only links into it, and lacks
// the file that says its version.
func findROCm(given string) (string, error) {
	candidates := []string{"hipconfig", "/opt/rocm/bin/hipconfig"}
	if given != "" {
		candidates = []string{filepath.Join(given, "bin", "hipconfig")}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			path, err = filepath.EvalSymlinks(path)
			return filepath.Dir(filepath.Dir(path)), err
		}
	}
	return "", fmt.Errorf("there is no ROCm in %s: install it with hipBLAS and rocBLAS, name its directory with --rocm-path, "+
		"or use `dagger call`, which builds in AMD's image", cmp.Or(given, "/opt/rocm or on PATH"))
}

// HIPCC is ROCm's driver, for a project that compiles all its C++ as HIP.
func (t Tools) HIPCC() string { return filepath.Join(t.ROCm, "bin", "hipcc") }

// LLVMDir is where ROCm's compiler really is, and with it llvm-link and LLVM's other tools.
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
	// The list comes on standard error.
	out, err := proc.Command{
		Args: []string{t.HIPCXX, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"}, Env: t.SearchEnv,
	}.Stream(ctx, io.Discard)
	if err != nil {
		return nil, fmt.Errorf("%s does not compile for AMD's GPUs: %w\n%s", t.HIPCXX, err, out)
	}
	return gfxName.FindAllString(out, -1), nil
}
