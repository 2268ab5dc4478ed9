package images

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLocksPinWhatTheSpecsAskFor(t *testing.T) {
	for _, toolchain := range All {
		lock := toolchain.Lock()
		require.NoError(t, lock.Check())
		for _, spec := range toolchain.Specs {
			match := regexp.MustCompile(`^([\w.-]+)(?:=([\d.]+))?`).FindStringSubmatch(spec)
			name, version := match[1], match[2]
			i := slices.IndexFunc(lock.Packages, func(p Package) bool { return p.Name == name })
			require.GreaterOrEqual(t, i, 0, "%s has no %s: run `make lock`", lock.Name, name)
			if version != "" {
				assert.Regexp(t, "^"+regexp.QuoteMeta(version)+`(\.|$)`, lock.Packages[i].Version,
					"%s in %s: run `make lock`", name, lock.Name)
			}
		}
		text, err := locks.ReadFile("locks/" + toolchain.Name + ".json")
		require.NoError(t, err)
		assert.NotContains(t, string(text), "://")
	}
}

func TestIDChangesWithAnyHash(t *testing.T) {
	lock := CPU.Lock()
	lock.Packages[3].SHA256 = strings.Repeat("0", 64)
	assert.NotEqual(t, CPU.Lock().ID(), lock.ID())
}

// releasedLock returns a lock of format 1.
func releasedLock() Lock {
	return Lock{Format: 1, Name: "macos-libcxx", Channel: Channel, Platform: MacOSPlatform, Packages: []Package{{
		Name: "libcxx", Version: "16.0.6", Build: "h4653b0c_0",
		SHA256: "11d3fb51c14832d9e4f6d84080a375dec21ea8a3a381a1910e67ff9cedc20355",
	}}}
}

func TestIDIsTheSameInBothFormats(t *testing.T) {
	lock := releasedLock()
	assert.Equal(t, "macos-libcxx-634b7acde61d", lock.ID())
	lock.Format = LockFormat
	lock.Packages[0].Subdir = MacOSPlatform
	lock.Packages[0].Extension = ".conda"
	assert.Equal(t, "macos-libcxx-634b7acde61d", lock.ID())
	assert.True(t, lock.Matches(releasedLock()))
	assert.Equal(t, MacOSPlatform, lock.Packages[0].Subdir, "Matches must not modify the lock")
}

func TestCheckAllowsOnlyTheChannelsOwnArchives(t *testing.T) {
	for _, c := range []struct {
		format            int
		subdir, extension string
		valid             bool
	}{
		{1, "", "", true}, {2, "noarch", ".tar.bz2", true}, {2, MacOSPlatform, ".conda", true},
		{1, "noarch", ".conda", false}, {2, "", "", false}, {3, "noarch", ".conda", false},
		{2, "../other/noarch", ".conda", false}, {2, "linux-64", ".conda", false},
		{2, "noarch", ".whl", false}, {2, "noarch", ".conda\nfile:///x.conda", false},
	} {
		lock := releasedLock()
		lock.Format = c.format
		lock.Packages[0].Subdir = c.subdir
		lock.Packages[0].Extension = c.extension
		assert.Equal(t, c.valid, lock.Check() == nil, "%+v", c)
	}
}

func TestBuiltinLocksLinkPythonBeforeItsNoarchPackages(t *testing.T) {
	for _, toolchain := range All {
		lock := toolchain.Lock()
		require.Equal(t, LockFormat, lock.Format)
		assert.NotRegexp(t, `(?s)/noarch/.*/`+lock.Platform+"/", lock.ExplicitList("url"))
	}
}
