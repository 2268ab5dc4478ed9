package ggml

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/spec"
)

// fakeSysctl answers as the Mac that the variables TRANSLATED and RELEASE describe.
const fakeSysctl = `#include <string.h>
static int sysctlbyname(const char *name, void *value, size_t *size, void *new_value, size_t new_size) {
    if (strcmp(name, "kern.osrelease") == 0) {
        strncpy(value, getenv("RELEASE"), *size);
        return 0;
    }
    *(int *) value = atoi(getenv("TRANSLATED"));
    return strcmp(name, "sysctl.proc_translated");
}`

// QEMU's Nehalem reports the same features as Rosetta does: SSE4.2, and no AVX.
func TestTheCPUCheckKnowsWhatRosettaHides(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a compiler and QEMU")
	}
	for _, c := range []struct{ level, translated, release, lacks string }{
		{"avx2", "1", "24.0.0", ""},
		{"avx2", "1", "23.6.0", "lacks avx, avx2,"},
		{"avx2", "0", "24.0.0", "lacks avx, avx2,"},
		{"avx512", "1", "25.0.0", "lacks avx512f,"},
	} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{
			"src/ggml.c": "int main(void) {}", "sys/sysctl.h": fakeSysctl,
		})
		target := spec.Target{PlatformName: "darwin/amd64", CPU: c.level, Shared: true}
		require.NoError(t, addStartupCode(dir, spec.Settings{Target: target}))
		program := filepath.Join(dir, "program")
		out, err := exec.Command("cc", "-D__APPLE__", "-Dsection(name)=used", "-I", dir,
			filepath.Join(dir, "src", "ggml.c"), "-o", program).CombinedOutput()
		require.NoError(t, err, "%s", out)

		run := exec.Command("qemu-x86_64", "-cpu", "Nehalem", program)
		run.Env = []string{"TRANSLATED=" + c.translated, "RELEASE=" + c.release}
		out, err = run.CombinedOutput()
		assert.Equal(t, c.lacks == "", err == nil, "%v: %v", c, err)
		assert.Contains(t, string(out), c.lacks)
	}
}
