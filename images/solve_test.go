package images

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeMicromamba puts a shell script named micromamba on an otherwise empty PATH.
func fakeMicromamba(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "micromamba"), []byte("#!/bin/sh\n"+script), 0o755))
	t.Setenv("PATH", dir)
}

func TestSolveLocksTheSolutionSortedByName(t *testing.T) {
	fakeMicromamba(t, `echo 'a warning
{"actions": {"LINK": [
  {"name": "tool", "version": "2", "build": "0", "subdir": "linux-64", "fn": "tool-2-0.conda", "sha256": "aa"},
  {"name": "to", "version": "1", "build": "0", "subdir": "noarch", "fn": "to-1-0.tar.bz2", "sha256": "bb"}
]}}'`)
	tool := Package{Name: "tool", Version: "2", Build: "0", Subdir: "linux-64", Extension: ".conda", SHA256: "aa"}
	dependency := Package{Name: "to", Version: "1", Build: "0", Subdir: noarch, Extension: ".tar.bz2", SHA256: "bb"}
	toolchain := Toolchain{Name: "test", Specs: []string{"tool=2"}}

	lock, err := toolchain.Solve(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, Lock{
		Format: LockFormat, Name: "test", Channel: Channel, Platform: "linux-64", Packages: []Package{dependency, tool},
	}, lock)

	toolchain.Bare = true
	lock, err = toolchain.Solve(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, []Package{tool}, lock.Packages)
}

func TestSolveDistinguishesAConflictFromAnUnreachableChannel(t *testing.T) {
	toolchain := Toolchain{Name: "test", Specs: []string{"tool=9"}}

	fakeMicromamba(t, `echo '{"solver_problems": ["x"], "log_history": [{"message": "no tool 9"}]}'; exit 1`)
	_, err := toolchain.Solve(t.Context(), nil)
	require.ErrorIs(t, err, ErrNoSolution)
	require.ErrorContains(t, err, "no tool 9")

	fakeMicromamba(t, `echo 'connection refused' >&2; exit 1`)
	_, err = toolchain.Solve(t.Context(), nil)
	require.NotErrorIs(t, err, ErrNoSolution)
	assert.Regexp(t, `(?s)could not ask conda-forge for tool=9.*connection refused.*can be reached`, err.Error())
}

func TestExplicitListPutsNoarchPackagesLast(t *testing.T) {
	lock := Lock{Format: LockFormat, Platform: "linux-64", Packages: []Package{
		{Name: "pip", Version: "1", Build: "0", Subdir: noarch, Extension: ".conda", SHA256: "aa"},
		{Name: "python", Version: "3", Build: "0", Subdir: "linux-64", Extension: ".conda", SHA256: "bb"},
	}}
	assert.Equal(t, []string{"@EXPLICIT", "url/linux-64/python-3-0.conda#bb", "url/noarch/pip-1-0.conda#aa"},
		strings.Fields(lock.ExplicitList("url")))
}
