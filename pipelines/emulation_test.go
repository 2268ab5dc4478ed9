package pipelines

import (
	"testing"

	"dagger.io/dagger"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyX8664RunsTheToolchains(t *testing.T) {
	for _, native := range []dagger.Platform{"linux/amd64", "linux/amd64/v3", "linux/x86_64"} {
		assert.True(t, runsToolchains(native), native)
		assert.Empty(t, emulationVariables(native), native)
		assert.Empty(t, emulationNotices(native), native)
	}
	for _, other := range []dagger.Platform{"linux/arm64", "linux/arm64/v8", "linux/386", "windows/amd64"} {
		assert.False(t, runsToolchains(other), other)
		assert.Len(t, emulationNotices(other), 1, other)
	}
}

func TestMicromambaExtractsWithOneThreadOnAnArm64Engine(t *testing.T) {
	assert.Contains(t, emulationVariables("linux/arm64"), variable{"MAMBA_EXTRACT_THREADS", "1"})
}

func TestAnEngineWithoutAnEmulatorGetsARemedy(t *testing.T) {
	err := explain(&dagger.ExecError{ExitCode: 1, Stderr: "fork/exec /usr/bin/micromamba: exec format error\n"})
	require.ErrorContains(t, err, "/usr/bin/micromamba: exec format error")
	require.ErrorContains(t, err, "use Dagger's own engine image, which has QEMU")
}
