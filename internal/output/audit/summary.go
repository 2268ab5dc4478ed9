package audit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dagger/kiln/internal/output/binary"
)

// Summary says in a few lines what the output is, and counts the checks by their status.
func (r Report) Summary() string {
	var counts []string
	for _, status := range []string{Passed, Failed, Waived, Warning, Skipped} {
		if n := len(r.with(status)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	text := fmt.Sprintf("built    %s\nruns on  %s\n", r.Built, strings.Join(r.RunsOn, "; "))
	if r.Driver != "" {
		text += "driver   " + r.Driver + "\n"
	}
	return Printable(text + fmt.Sprintf("size     %s\naudit    %s\n", r.describeSizes(), strings.Join(counts, ", ")))
}

// describeSizes gives the total size, and the three largest of the output's top directories and files.
func (r Report) describeSizes() string {
	names := slices.SortedFunc(maps.Keys(r.Sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Sizes[b], r.Sizes[a]), cmp.Compare(a, b))
	})
	var total int64
	var largest []string
	for _, name := range names {
		total += r.Sizes[name]
		if len(largest) < 3 {
			largest = append(largest, name+" "+megabytes(r.Sizes[name]))
		}
	}
	return megabytes(total) + ": " + strings.Join(largest, ", ")
}

// Remarks lists the findings that did not fail the audit.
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
	for _, source := range s.manifest.Sources {
		version := cmp.Or(source.Ref, source.Commit, "from a directory")
		if len(source.Patches) > 0 {
			version += " with " + english.Plural(len(source.Patches), "patch", "patches")
		}
		sources = append(sources, strings.TrimSpace(source.Name+" "+version))
	}
	from := cmp.Or(strings.Join(sources, ", "), "published packages")
	return strings.Join(append([]string{from}, s.promises.Summary...), "; ")
}

func (s *subject) runsOn() []string {
	p := s.promises
	facts := []string{strings.TrimSpace(p.PlatformName + " " + p.CPU)}
	if len(p.CPUKernel) > 0 {
		facts[0] += " with " + strings.Join(p.CPUKernel, " and ")
	}
	add := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			facts = append(facts, label+" "+text)
		}
	}
	system, cxx := s.minimumVersions()
	add(p.Platform().OS.ABI, system)
	add("GLIBCXX", cxx)
	add("backends", p.Backends...)
	add("GPUs", p.GPUArchs...)

	var needs binary.Set
	for _, file := range s.binaries() {
		for _, needed := range missingLibraries(file, s.exists, p.Platform().OS.SystemLibraries.MatchString) {
			if !s.isPackedWith(file, needed) {
				needs.Add(needed)
			}
		}
	}
	add("needs", needs...)
	return facts
}

// isPackedWith reports whether a file's archive has a library. PyTorch's OpenBLAS has no path to the wheel's OpenMP
// runtime, and gets the copy that libtorch has loaded.
func (s *subject) isPackedWith(file binary.File, library string) bool {
	archive, _, _ := strings.Cut(file.Name, "/")
	return slices.ContainsFunc(s.packed, func(other binary.File) bool {
		return strings.HasPrefix(other.Name, archive+"/") && path.Base(other.Name) == library
	})
}

// minimumVersions returns the latest of what the output states and what its binaries need.
func (s *subject) minimumVersions() (system, cxx string) {
	if stated := s.manifest.Minimum; stated != nil && s.promises.Platform().OS.FixedMinimum != "" {
		return stated.System(), ""
	}
	for _, file := range s.binaries() {
		system = later(system, file.Floor)
		cxx = later(cxx, file.CXXFloor)
	}
	for _, w := range s.wheels {
		_, tagged := w.Promise()
		system = later(system, tagged)
	}
	if stated := s.manifest.Minimum; stated != nil {
		system = later(system, stated.System())
		cxx = later(cxx, stated.GLIBCXX)
	}
	return system, cxx
}

func later(a, b string) string {
	if binary.Older(a, b) {
		return b
	}
	return a
}
