package pack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
)

// archiveName returns a name such as llama.cpp-b9000-linux-amd64-avx2-cuda12-shared.
func (t Tree) archiveName(o Options) string {
	name, version := cmp.Or(o.Name, t.defaultName()), cmp.Or(o.Version, t.defaultVersion())
	return name + "-" + version + "-" + cmp.Or(o.Label, t.label())
}

var unsafeInName = regexp.MustCompile(`[^\w.+-]+`)

// plain makes a manifest's text safe in a file's name.
func plain(text string) string {
	return strings.Trim(unsafeInName.ReplaceAllString(text[:min(len(text), 80)], "-"), "-.")
}

func (t Tree) defaultName() string {
	if len(t.Manifest.Sources) == 1 {
		return plain(t.Manifest.Sources[0].Name)
	}
	return plain(strings.Join(t.Manifest.Request.Engines, "-"))
}

var releaseTag = regexp.MustCompile(`^v?\d+(\.\d+)+`)

// defaultVersion names the first source by a tag, or else by its hash.
func (t Tree) defaultVersion() string {
	var first manifest.Source
	if len(t.Manifest.Sources) > 0 {
		first = t.Manifest.Sources[0]
	}
	hash := cmp.Or(first.Commit, first.SHA256, "0")
	switch {
	case len(first.Tags) > 0:
		return plain(first.Tags[0])
	case releaseTag.MatchString(first.Ref):
		return plain(first.Ref)
	}
	return plain(hash[:min(len(hash), 9)])
}

func (t Tree) label() string {
	target := t.Promises.Target
	parts := []string{target.PlatformName, target.Libc, cpuLabel(target)}
	for _, name := range target.Backends {
		// A locked toolchain's name has the version of CUDA.
		if _, version, isLocked := strings.Cut(t.Manifest.Toolchain.Name, name); isLocked {
			name += version
		}
		parts = append(parts, name)
	}
	kind := "static"
	if target.Shared {
		kind = "shared"
	}
	parts = slices.DeleteFunc(append(parts, kind), func(part string) bool { return part == "" })
	for i := range parts {
		parts[i] = plain(parts[i])
	}
	return strings.Join(parts, "-")
}

// cpuLabel says which CPUs a tree runs on, and so names only the lowest of several levels.
func cpuLabel(target spec.Target) string {
	switch {
	case target.Plugins():
		return "all-cpus"
	case !target.HasSeveralCPULevels():
		return target.CPU
	}
	lowest := []string{target.LowestCPULevel().Name}
	for _, half := range target.Platform().Halves {
		lowest = append(lowest, target.Half(half).LowestCPULevel().Name)
	}
	return strings.Join(append(lowest, "and-up"), "-")
}
