package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// onDistribution runs the command with an /etc in which only the given file names the distribution.
func onDistribution(t *testing.T, c command, releaseFile string) command {
	t.Helper()
	const script = `cd "$0" && mkdir real etc && mount --rbind /etc real && ln -s "$0"/real/* etc &&
		rm -f etc/debian_version etc/*-release && echo 1 >"etc/$1" && mount --bind etc /etc &&
		cd "$OLDPWD" && shift && exec "$@"`
	return c.under("unshare", "--map-root-user", "--mount", "sh", "-c", script, t.TempDir(), releaseFile)
}

// reportDistribution is CMake code that prints what CMake's modules take from the builder's distribution.
const reportDistribution = `
include(GNUInstallDirs)
get_property(lib64 GLOBAL PROPERTY FIND_LIBRARY_USE_LIB64_PATHS)
message("defaults: ${CMAKE_INSTALL_LIBDIR}, ${CMAKE_INSTALL_SO_NO_EXE}, ${lib64}")
if(EXISTS /etc/debian_version)
  message("the builder is Debian")
endif()
# As in upstream ggml, whose variables kiln repeats in the CMake package.
set(GGML_LIB_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR} CACHE PATH "")
`

func checkDistributions(t *testing.T, command, source string, releaseFiles ...string) {
	t.Helper()
	needsToolchain(t)
	appendTo(t, source, "CMakeLists.txt", reportDistribution)
	build := kiln(command, "--source", source)
	// This build also installs the toolchain, which needs the real /etc.
	want, _ := build.build(t)
	for _, name := range releaseFiles {
		got, log := onDistribution(t, build, name).build(t)
		assert.NotContains(t, log, "the builder is Debian", name)
		assert.Contains(t, log, "defaults: lib, ON, TRUE\n", name)
		assert.Equal(t, testkit.Read(t, want, manifest.Path), testkit.Read(t, got, manifest.Path), name)
	}
}

func TestATreeIsTheSameOnEveryDistribution(t *testing.T) {
	t.Parallel()
	checkDistributions(t, "build-ggml", overlay(t, "ggml-small"), "fedora-release", "arch-release", "alpine-release")
}
