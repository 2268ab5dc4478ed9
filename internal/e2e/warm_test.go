package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

// probe is the value of a C string that records which of two headers the compiler found, and the value of OPTION.
const probe = `
#if __has_include("first.h")
#include "first.h"
#else
"no first"
#endif
#if __has_include(<second.h>)
#include <second.h>
#else
"no second"
#endif
#ifdef OPTION
OPTION
#endif
;`

// editor makes random edits to a source in which some files end with the probe.
type editor struct {
	*rand.Rand
	t      *testing.T
	source string
	// dirs are on the include path of the probed files.
	dirs []string
	// outside is a user's header that is not part of the source.
	outside string
	flags   string
	tags    []string
}

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

func (e *editor) header() string {
	return pick(e.Rand, e.dirs) + "/" + pick(e.Rand, []string{"first.h", "second.h"})
}

// removeDuplicate prevents ggml and the engine from having public headers with the same name, which kiln rejects.
func (e *editor) removeDuplicate(name string) {
	counterparts := map[string]string{"include": "ggml/include", "ggml/include": "include"}
	dir, public := counterparts[filepath.Dir(name)]
	if public {
		require.NoError(e.t, os.RemoveAll(filepath.Join(e.source, dir, filepath.Base(name))))
	}
}

// edit makes one random edit and returns a description of the edit.
func (e *editor) edit() string {
	name, mark := e.header(), fmt.Sprintf(`"mark %d"`, e.IntN(4))
	_, missing := os.Stat(filepath.Join(e.source, name))
	kind := e.IntN(8)
	switch {
	case kind == 0:
		e.flags = pick(e.Rand, []string{"", "-DOPTION=__FILE__", "-O1 -g", "-include " + e.outside})
		testkit.Write(e.t, filepath.Dir(e.outside), map[string]string{"outside.h": "#define OPTION " + mark})
		return "flags " + e.flags + " with " + mark
	case kind < 3 || missing != nil:
		testkit.Write(e.t, e.source, map[string]string{name: mark + "\n"})
		e.removeDuplicate(name)
		return mark + " into " + name
	case kind < 6:
		to := e.header()
		require.NoError(e.t, os.Rename(filepath.Join(e.source, name), filepath.Join(e.source, to)))
		e.removeDuplicate(to)
		return name + " renamed to " + to
	}
	require.NoError(e.t, os.Remove(filepath.Join(e.source, name)))
	return name + " removed"
}

// arguments returns flags that build the source directory or, in some rounds, a random tagged commit.
func (e *editor) arguments() []string {
	flags := fmt.Sprintf("--cmake-args='-DCMAKE_C_FLAGS=%s' '-DCMAKE_CXX_FLAGS=%[1]s'", e.flags)
	if e.IntN(3) > 0 {
		return []string{flags, "--source", e.source}
	}
	e.tags = append(e.tags, fmt.Sprint("b", 7000+len(e.tags)))
	testkit.Commit(e.t, e.source)
	testkit.Git(e.t, e.source, "tag", e.tags[len(e.tags)-1])
	return []string{flags, "--repo", e.source, "--ref", pick(e.Rand, e.tags)}
}

// checkWarmEqualsCold edits a source for several rounds. Each round is built twice: with the objects of all earlier
// rounds in ccache, and with an empty ccache.
func checkWarmEqualsCold(t *testing.T, build, source string, probed []string, rounds int) {
	t.Helper()
	needsToolchain(t)
	e := editor{Rand: rand.New(rand.NewPCG(20261226, uint64(rounds))), t: t, source: source}
	e.outside = filepath.Join(t.TempDir(), "outside.h")
	for i, file := range probed {
		appendTo(t, source, file, fmt.Sprint("const char * probe", i, " =", probe))
		e.dirs = append(e.dirs, filepath.Dir(file), filepath.Join(file, "..", "..", "include"))
	}
	warm, _ := newCache(t)
	cold, coldCache := newCache(t)
	out := filepath.Join(t.TempDir(), "out")
	var edits []string
	var hits float64
	for range rounds {
		args := append([]string{build}, e.arguments()...)
		log := kiln(append(args, "-o", out)...).with(warm).run(t)
		require.NoError(t, os.RemoveAll(coldCache.Ccache()))
		fresh, _ := kiln(args...).with(cold).build(t)
		differences := manifest.Differences(verifiedFiles(t, fresh), verifiedFiles(t, out))
		require.Empty(t, differences, "%q after\n%s", args, strings.Join(edits, "\n"))
		if !strings.Contains(log, "is up to date") {
			hits += hitRate(t, log)
		}
		for range 1 + e.IntN(2) {
			edits = append(edits, e.edit())
		}
	}
	assert.Positive(t, hits, "no build was warm")
}

var probedInLlama = []string{"ggml/src/ggml.c", "src/llama.cpp"}

func TestWarmBuildEqualsColdBuildAfterRandomEdits(t *testing.T) {
	t.Parallel()
	checkWarmEqualsCold(t, "build-llama", smallLlama(t), probedInLlama, 4)
}
