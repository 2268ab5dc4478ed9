package audit

import (
	"context"
	"slices"

	"dagger/kiln/internal/output/binary"
)

// perHalf names the checks whose rules are for one processor.
var perHalf = []string{"cpu", "floor", "search-paths", "libraries", "ggml", "openmp"}

// runOnHalves runs a check. For a universal output, it runs some checks once for each half.
func (s *subject) runOnHalves(ctx context.Context, c check, r *Result) error {
	halves := s.promises.Platform().Halves
	if halves == nil || !slices.Contains(perHalf, c.name) {
		return c.run(ctx, s, r)
	}
	for _, target := range halves {
		half := *s
		half.promises.Target = s.promises.Half(target)
		isOtherHalf := func(file binary.File) bool { return file.Platform != target.Name }
		half.loose = slices.DeleteFunc(slices.Clone(s.loose), isOtherHalf)
		result := Result{Status: Passed}
		if err := c.run(ctx, &half, &result); err != nil {
			return err
		}
		for _, finding := range result.Findings {
			r.failf("%s: %s", target.Name, finding)
		}
		if r.Status != Failed {
			r.Status = result.Status
			r.Note = result.Note
		}
	}
	return nil
}

// checkSlices checks that each binary of a universal output has exactly the halves' processors.
func (s *subject) checkSlices(r *Result) {
	var wanted binary.Set
	for _, half := range s.promises.Platform().Halves {
		wanted.Add(half.Name)
	}
	found := map[string]bool{}
	for _, file := range s.loose {
		found[file.Name+" "+file.Platform] = true
	}
	for _, file := range s.loose {
		if !slices.Contains(wanted, file.Platform) {
			r.failIf(wrongPlatform(file, s.promises.PlatformName))
		}
		// Each variant of the CPU backend is for one processor, and ggml skips those that it cannot load.
		if s.promises.Plugins() && (s.isCPUBackend(file) || s.promises.IsBinding && !isModule(file.Name)) {
			continue
		}
		for _, half := range wanted {
			if !found[file.Name+" "+half] {
				r.failf("%s has no code for %s", file.Name, half)
			}
		}
	}
}
