package cmake

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/proc"
)

func TestConfigureCommandPutsTheUsersOptionsLast(t *testing.T) {
	command := Build{
		CMake: "cmake", Ninja: "ninja", Source: "src", Dir: "build",
		Options: []string{"-DA=1", "-DB=x=y"}, UserOptions: []string{"-DA=2"},
	}.ConfigureCommand()
	assert.Equal(t, []string{"-DA=1", "-DB=x=y", "-DA=2"}, command.Args[len(command.Args)-3:])
	assert.Equal(t, []string{"KILN_OPTIONS=A;B"}, command.Env)
}

func TestConfigureReportsUsageRequirementsAndCompileReportsTheFirstError(t *testing.T) {
	if testing.Short() {
		t.Skip("needs CMake, Ninja and a C++ compiler")
	}
	source := testkit.Write(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.19)
			project(test CXX)
			add_library(good STATIC good.cpp)
			target_compile_definitions(good PUBLIC FOR_USERS PRIVATE INTERNAL)
			target_link_libraries(good PRIVATE z)
			add_library(broken STATIC broken.cpp)`,
		"good.cpp":   "int good() { return 1; }",
		"broken.cpp": "#error first problem\n#error second problem\n",
	})
	ninja, err := proc.Find("ninja")
	require.NoError(t, err)
	build := Build{
		CMake: "cmake", Ninja: ninja, Source: source, Dir: t.TempDir(),
		Env:     []string{"PATH=/usr/bin:/bin"},
		Options: []string{"-DONLY_IN_OTHER_VERSIONS=1"}, UserOptions: []string{"-DMISTYPED=1"},
	}
	log := proc.NewLog(io.Discard, "test")

	project, err := build.Configure(t.Context(), log)
	require.NoError(t, err)
	assert.Equal(t, []string{"MISTYPED"}, project.Unused)
	good := project.Target("good")
	assert.Equal(t, []string{"FOR_USERS", "INTERNAL"}, good.Own.Defines)
	assert.Equal(t, Flags{Defines: []string{"FOR_USERS"}, Links: []string{good.File, "-lz"}}, good.Usage)

	require.NoError(t, build.Compile(t.Context(), []string{"good"}, 1, log))
	assert.FileExists(t, filepath.Join(build.Dir, "libgood.a"))
	var failure *Failure
	require.ErrorAs(t, build.Compile(t.Context(), []string{"broken"}, 1, log), &failure)
	assert.Contains(t, failure.First, "first problem")
}
