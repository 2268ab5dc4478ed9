package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/timing"
)

// editedArchs has PTX alone, PTX with machine code, and machine code from cicc's newer optimizer.
var editedArchs = []string{"75-virtual", "86", "120a-real"}

// kernelMarks goes at the start of every kernel. The edits change its numbers, which keeps the count of lines.
const kernelMarks = `#if __CUDA_ARCH__ == 750
if (threadIdx.x == /*branch*/1) __trap();
#elif __CUDA_ARCH__ == 860
if (threadIdx.x == /*branch*/2) __trap();
#elif __CUDA_ARCH__ == 1200
if (threadIdx.x == /*branch*/3) __trap();
#endif
#ifdef INCLUDED
if (threadIdx.y == INCLUDED) __trap();
#endif
{ unsigned x = threadIdx.x; asm("xor.b32 %0, %0, 4;" : "+r"(x)); if (x == 9) __trap(); }
`

// fileMarks goes at the start of the source. Each pass includes its own header, if that header exists.
const fileMarks = `#ifndef __CUDA_ARCH__
int host_mark() { return /*host*/5; }
#if __has_include("only-host.h")
#include "only-host.h"
int included() { return INCLUDED; }
#endif
#elif __CUDA_ARCH__ == 860 && __has_include("only-860.h")
#include "only-860.h"
#elif __CUDA_ARCH__ == 1200 && __has_include("only-1200.h")
#include "only-1200.h"
#endif
`

// kernelEdit replaces one match of a pattern. NUMBER in a replacement stands for a random number.
type kernelEdit struct {
	name, pattern string
	replacements  []string
	// mostCompiled is how many architectures the edit may cause to be compiled.
	mostCompiled int
}

var kernelEdits = []kernelEdit{
	{"constant", `\b\d+\.\d+f\b`, []string{"NUMBER.5f"}, 3},
	{"branch for one architecture", `(/\*branch\*/)\d+`, []string{"${1}NUMBER"}, 1},
	{"branch for the host", `(/\*host\*/)\d+`, []string{"${1}NUMBER"}, 0},
	{"unroll pragma", `(?m)^(#pragma unroll)( \d)?$`, []string{"$1", "$1 1", "$1 2", "$1 4"}, 3},
	{"restrict", `\* (__restrict__|/\*aliased\*/)`, []string{"* __restrict__", "* /*aliased*/"}, 3},
	{"launch bounds", `(?m)^(__launch_bounds__\(.*, )\d\)`, []string{"${1}1)", "${1}2)", "${1}4)"}, 3},
	{"inline assembly", `(xor\.b32 %0, %0, )\d+`, []string{"${1}NUMBER"}, 3},
	{"comment", `(?m);$`, []string{"; // NUMBER"}, 0},
	{"unused code", `\z`, []string{"static __device__ int unused_ROUND(int x) { return x * NUMBER; }\n"}, 0},
	{"line shift", `(?m);$`, []string{";\n", ";\n\n\n"}, 3},
	{name: "conditional include", mostCompiled: 1},
}

// apply makes the edit in one of the files, and describes it. The first file is the source.
func (e kernelEdit) apply(t *testing.T, r *rand.Rand, round int, paths []string) string {
	number := fmt.Sprint(r.IntN(30))
	if e.pattern == "" {
		header := filepath.Join(filepath.Dir(paths[0]), "only-"+pick(r, []string{"host", "860", "1200"})+".h")
		if r.IntN(3) == 0 && os.Remove(header) == nil {
			return filepath.Base(header) + " removed"
		}
		require.NoError(t, os.WriteFile(header, []byte("#define INCLUDED "+number+"\n"), 0o644))
		return number + " into " + filepath.Base(header)
	}
	pattern := regexp.MustCompile(e.pattern)
	for _, i := range r.Perm(len(paths)) {
		text := testkit.Read(t, paths[i])
		matches := pattern.FindAllStringSubmatchIndex(text, -1)
		if matches == nil {
			continue
		}
		template := strings.NewReplacer("NUMBER", number, "ROUND", fmt.Sprint(round)).Replace(pick(r, e.replacements))
		match := pick(r, matches)
		replacement := string(pattern.ExpandString(nil, template, text, match))
		require.NoError(t, os.WriteFile(paths[i], []byte(text[:match[0]]+replacement+text[match[1]:]), 0o644))
		return fmt.Sprintf("%s: %q at byte %d of %s", e.name, replacement, match[0], filepath.Base(paths[i]))
	}
	require.Fail(t, "the sources have nothing for this edit", e.name)
	return ""
}

// checkKernelEdits edits a source and its header at random. After each edit, the object from the cache of all earlier
// rounds must equal that of plain nvcc. Every kind of edit has its turn before any kind has another.
func checkKernelEdits(t *testing.T, version, dir, source, header string, rounds int, flags ...string) {
	t.Helper()
	kernelStart := regexp.MustCompile(`__global__[^;{]*\{\n`)
	marked := fileMarks + kernelStart.ReplaceAllString(testkit.Read(t, dir, source), "${0}"+kernelMarks)
	testkit.Write(t, dir, map[string]string{source: marked})
	f := newCUDAFile(t, version, dir, source, flags...).with(archFlags(editedArchs...)...)
	last, _ := f.warm()

	r := rand.New(rand.NewPCG(20270102, uint64(rounds)))
	var order []int
	var edits []string
	var total timing.Kernels
	changed := 0
	for round := range rounds {
		if len(order) == 0 {
			order = r.Perm(len(kernelEdits))
		}
		edit := kernelEdits[order[0]]
		order = order[1:]
		edits = append(edits, edit.apply(t, r, round, []string{filepath.Join(dir, source), filepath.Join(dir, header)}))
		object, kernels := f.warm()
		require.Equal(t, f.plain(), object, "after\n%s", strings.Join(edits, "\n"))
		assert.LessOrEqual(t, kernels.Compiled, edit.mostCompiled, edits[round])
		total.Compiled += kernels.Compiled
		total.Reused += kernels.Reused
		if object != last {
			changed++
		}
		last = object
	}
	t.Logf("%d of %d edits changed the object; kernels: %+v", changed, rounds, total)
	assert.Positive(t, changed)
	assert.Positive(t, total.Reused)
}

func TestWarmKernelsEqualColdOnesAfterRandomEdits(t *testing.T) {
	t.Parallel()
	checkKernelEdits(t, "12", smallKernels(t), "kernels.cu", "common.cuh", len(kernelEdits))
}
