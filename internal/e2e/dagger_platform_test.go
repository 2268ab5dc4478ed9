package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// daggerShell runs a script in Dagger's shell, which can give the module a container for any platform.
// Paths in the script start at the checkout.
func daggerShell(t *testing.T, format string, args ...any) command {
	t.Helper()
	daggerCall(t, repo)
	return cmd("dagger", "--progress=plain", "-m", repo, "-c", fmt.Sprintf(format, args...)).in(t.TempDir())
}

func testBase() string { return cmp.Or(os.Getenv("KILN_TEST_BASE"), images.Base) }

// An arm64 engine resolves --base to the container that this test passes.
func TestDaggerBuildsOnTheX8664VariantOfAnArm64Base(t *testing.T) {
	base := "container --platform linux/arm64 | from " + testBase()
	if !strings.HasSuffix(strings.TrimSpace(daggerShell(t, "%s | platform", base).run(t)), "linux/arm64") {
		t.Skipf("%s has no arm64 variant", testBase())
	}
	const script = ". --base $(%s) | build-ggml --source testdata/ggml-small | file %s | contents"
	out := daggerShell(t, script, base, manifest.Path).run(t)
	local, _ := kiln("build-ggml", "--source", smallGGML()).build(t)
	assert.Contains(t, out, strings.TrimSpace(testkit.Read(t, local, manifest.Path)))
}

func TestDaggerRefusesAnArm64ContainerBeforeAnyStep(t *testing.T) {
	const base = "container --platform linux/arm64 | with-new-file /changed yes"
	log := daggerShell(t, ". --base $(%s) | build-ggml --source testdata/ggml-small | entries", base).fail(t)
	assert.Contains(t, log, "the container is for linux/arm64")
	assert.Contains(t, log, "create the container with platform linux/amd64")
	assert.NotContains(t, log, "micromamba")
}

func TestDaggerSetsMicromambasThreadsOnlyUnderEmulation(t *testing.T) {
	variables := daggerCall(t, repo, "toolchain", "with-exec", "--args", "env", "stdout").run(t)
	engine := cmd("dagger", "--silent", "core", "default-platform").run(t)
	emulated := !strings.Contains(engine, "linux/amd64")
	assert.Equal(t, emulated, strings.Contains(variables, "\nMAMBA_EXTRACT_THREADS=1\n"), engine)
}

func TestDaggerBuildsForWindowsMuslAndUniversalMacs(t *testing.T) {
	for name, flags := range map[string][]string{
		"windows": forWindows, "musl": {"--libc", "musl"}, "universal": {"--platform", "darwin/universal"},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"build-llama", "--source", smallLlama(t), "--programs", "llama-cli"}, flags...)
			tree, _ := daggerCall(t, repo, args...).build(t)
			local, _ := kiln(args...).build(t)
			assert.Equal(t, testkit.Read(t, local, manifest.Path), testkit.Read(t, tree, manifest.Path))
			assert.Contains(t, daggerCall(t, repo, "verify", "--tree", tree, "--run").run(t), "linked and not run")
		})
	}
}
