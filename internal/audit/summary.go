package audit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/target"
)

// Summary says in a few lines what the output is, and has any finding that did not fail it.
func (r Report) Summary() string {
	var total int64
	var largest []string
	for _, name := range slices.SortedFunc(maps.Keys(r.Sizes), func(a, b string) int { return cmp.Or(cmp.Compare(r.Sizes[b], r.Sizes[a]), cmp.Compare(a, b)) }) {
		if total += r.Sizes[name]; len(largest) < 3 {
			largest = append(largest, name+" "+megabytes(r.Sizes[name]))
		}
	}
	var counts []string
	for _, status := range []string{Passed, Failed, Waived, Warning, Skipped} {
		if n := len(r.with(status)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	return Printable(fmt.Sprintf("built    %s\nruns on  %s\nsize     %s: %s\naudit    %s\n",
		r.Built, strings.Join(r.RunsOn, "; "), megabytes(total), strings.Join(largest, ", "), strings.Join(counts, ", ")))
}

// Remarks has the findings that did not fail the audit.
func (r Report) Remarks() string { return table(r.with(Waived, Warning)) }

func megabytes(size int64) string { return fmt.Sprintf("%.1f MB", math.Ceil(float64(size)/1e5)/10) }

func (s *subject) sizes() map[string]int64 {
	sizes := map[string]int64{}
	for _, file := range s.found {
		top, _, _ := strings.Cut(file.Path, "/")
		sizes[top] += file.Size
	}
	return sizes
}

func (s *subject) built() string {
	var sources []string
	for _, origin := range s.Sources {
		sources = append(sources, strings.TrimSpace(origin.Name+" "+cmp.Or(origin.Ref, origin.Commit, "from a directory")))
	}
	kind := "static libraries"
	switch w := s.Request.Wheels; {
	case w != nil && len(w.Pythons) == 0:
		kind = "libtorch"
	case w != nil:
		kind = "for Python " + strings.Join(w.Pythons, ", ")
	case s.Request.Shared:
		kind = "shared libraries"
	}
	return strings.Join(slices.Concat([]string{cmp.Or(strings.Join(sources, ", "), "published packages"), kind}, s.Request.Programs), "; ")
}

func (s *subject) runsOn() []string {
	facts := []string{strings.TrimSpace(s.Request.Platform + " " + s.Request.CPU)}
	if extensions := s.kernelExtensions(); len(extensions) > 0 {
		facts[0] += " with " + strings.Join(extensions, " and ")
	}
	// Where none is stated, the floor is what the binaries show.
	var system, cxx string
	var needs binary.Set
	for _, file := range s.binaries() {
		system, cxx = later(system, file.Floor), later(cxx, file.CXXFloor)
		for _, needed := range file.Needs {
			if !everywhere.MatchString(needed) && !file.Finds(needed, s.exists) {
				needs.Add(needed)
			}
		}
	}
	for _, w := range s.wheels {
		_, floor := w.Promise()
		system = later(system, floor)
	}
	if s.Floor != nil {
		system, cxx = later(system, cmp.Or(s.Floor.Glibc, s.Floor.MacOS)), later(cxx, s.Floor.GLIBCXX)
	}
	name := "glibc "
	if s.Request.Platform == target.MacOS {
		name = "macOS "
	}
	for _, fact := range [][2]string{
		{name, system}, {"GLIBCXX ", cxx}, {"backends ", strings.Join(s.Request.Backends, ", ")},
		{"GPUs ", strings.Join(s.Request.GPUArchs, ", ")}, {"needs ", strings.Join(needs, ", ")},
	} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+fact[1])
		}
	}
	return facts
}

func later(a, b string) string {
	if binary.Older(a, b) {
		return b
	}
	return a
}
