package spec

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"dagger/kiln/internal/target/platform"
)

// resolveCPU needs the platform as the user gave it, which can have a variant. It puts the levels in their order.
func (r *Resolver) resolveCPU(givenPlatform string) {
	target := r.Platform()
	given := Items(r.CPU)
	for _, alone := range []string{platform.AllCPUs, platform.Native} {
		if len(given) > 1 && slices.Contains(given, alone) {
			r.Problems.Addf("--cpu", "%s cannot be in a list of levels: give it alone, or drop it", alone)
			return
		}
	}
	if target.Halves != nil {
		r.resolveCPUOfHalves()
		return
	}
	for _, name := range given {
		if !slices.Contains(target.CPUNames(), name) {
			isRefused := func(name string) bool { return !r.CanAdvise("--cpu " + name) }
			r.Problems.Addf("--cpu", "unknown value %q for %s: choose from %s",
				name, target.Name, strings.Join(slices.DeleteFunc(target.CPUNames(), isRefused), ", "))
			return
		}
	}
	r.CPU = cmp.Or(platform.JoinLevels(r.CPULevels()), r.CPU)
	variant, hasVariant := target.Variants[path.Base(givenPlatform)]
	if hasVariant {
		r.applyVariant(variant, givenPlatform)
	}
	r.CPU = cmp.Or(r.CPU, target.DefaultCPU)
	if r.CPU == platform.Native && !r.UsesSystemToolchain() && r.pair.IsCross() {
		r.Problems.Addf("--cpu", "native is the builder's CPU, and this is a cross build: name a level%s",
			r.OrSystemToolchain())
	}
	r.checkLowestLevel()
}

// checkLowestLevel refuses a level whose CPUs could not run the tree at all.
func (r *Resolver) checkLowestLevel() {
	lowest := r.LowestCPULevel()
	for _, level := range r.CPULevels() {
		if !level.Includes(lowest) {
			r.Problems.Addf("--cpu", "the tree would need %s, which a CPU of level %s can lack: add %s to the list",
				lowest.Name, level.Name, r.Platform().DefaultCPU)
			return
		}
	}
}

// resolveCPUOfHalves makes --cpu a list with at least one level for each half, or leaves it as AllCPUs.
func (r *Resolver) resolveCPUOfHalves() {
	if r.Plugins() {
		return
	}
	var levels, choices []string
	for _, half := range r.Platform().Halves {
		levels = append(levels, Items(half.CPUOfHalf(r.CPU))...)
		choices = append(choices, strings.Join(Items(platform.JoinLevels(half.CPULevels)), ", ")+" for "+half.Name)
	}
	for _, given := range Items(r.CPU) {
		if !slices.Contains(levels, given) {
			r.Problems.Addf("--cpu", "unknown level %q for %s: give all, or levels as in avx2,dotprod; "+
				"choose from %s", given, r.PlatformName, strings.Join(choices, ", and from "))
			break
		}
	}
	r.CPU = strings.Join(levels, ",")
}

// applyVariant keeps the CPU level within a platform such as linux/amd64/v3.
func (r *Resolver) applyVariant(variant platform.Variant, givenPlatform string) {
	switch {
	case r.Plugins():
	case r.CPU == "" && variant.Level != "":
		r.CPU = variant.Level
	case r.CPU == "":
		r.Problems.Addf("--platform", "kiln has no CPU level for %s: add --cpu baseline, or --cpu all", givenPlatform)
	case !slices.Contains(variant.Runs, r.LowestCPULevel().Name):
		r.Problems.Addf("--cpu", "%s needs more than a CPU of %s has: use --platform %s, or drop --cpu",
			r.CPU, givenPlatform, r.PlatformName)
	}
}
