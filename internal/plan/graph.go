package plan

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Graph lists the steps of a build. Each step comes after the steps that write its inputs, and the last writes Tree.
type Graph []Step

// Split returns the early steps, and the remaining steps.
func (g Graph) Split() (early, late Graph) {
	for _, step := range g {
		if step.Needs().Early {
			early = append(early, step)
		} else {
			late = append(late, step)
		}
	}
	return early, late
}

// Locks lists the toolchain locks that the steps need, each once.
func (g Graph) Locks() []string {
	var locks []string
	for _, step := range g {
		for _, lock := range step.Needs().Locks {
			if !slices.Contains(locks, lock) {
				locks = append(locks, lock)
			}
		}
	}
	return locks
}

// Walk calls visit for each step as soon as the steps that it depends on are done, so calls can overlap. The first
// error cancels the running calls, and no further step starts.
func (g Graph) Walk(ctx context.Context, visit func(context.Context, Step) error) error {
	group, ctx := errgroup.WithContext(ctx)
	done := make([]chan struct{}, len(g))
	for i := range g {
		done[i] = make(chan struct{})
	}
	for i, step := range g {
		group.Go(func() error {
			for _, earlier := range g.dependencies(i) {
				select {
				case <-done[earlier]:
				case <-ctx.Done():
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(ctx, step); err != nil {
				return err
			}
			close(done[i])
			return nil
		})
	}
	return group.Wait()
}

// dependencies returns the indexes of the steps that must be done before step i starts.
func (g Graph) dependencies(i int) []int {
	needs := g[i].Needs()
	isInput := func(dir string) bool { return slices.Contains(needs.Inputs, dir) }
	var indexes []int
	for j, other := range g {
		otherNeeds := other.Needs()
		if otherNeeds.Early && !needs.Early || slices.ContainsFunc(otherNeeds.Outputs, isInput) {
			indexes = append(indexes, j)
		}
	}
	return indexes
}
