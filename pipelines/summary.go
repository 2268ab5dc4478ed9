package pipelines

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"time"

	"dagger.io/dagger"
	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/timing"
)

// printSummary prints the steps' notes. The note of a step that Dagger had cached describes the run that built it.
func printSummary(ctx context.Context, graph plan.Graph, ran map[plan.Step]*dagger.Container, start time.Time) error {
	var notes []*dagger.File
	for _, s := range graph.Noters() {
		notes = append(notes, ran[s].File(inWork(plan.NotePath(s.Name()))))
	}
	texts, err := readAll(ctx, notes)
	fmt.Fprint(os.Stderr, plan.Summary(texts, time.Since(start)))
	return err
}

// printTimings prints the report of --timings, with the runner's own timings.
func printTimings(ctx context.Context, ran map[plan.Step]*dagger.Container, start time.Time, own ...timing.Step) error {
	var records []*dagger.File
	for _, container := range ran {
		names, err := container.Directory(inWork(plan.Timings)).Entries(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			records = append(records, container.File(inWork(path.Join(plan.Timings, name))))
		}
	}
	texts, err := readAll(ctx, records)
	if err != nil {
		return err
	}
	steps := make([]timing.Step, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &steps[i]); err != nil {
			return err
		}
	}
	fmt.Fprint(os.Stderr, timing.Report(start, append(steps, own...)))
	return nil
}

func readAll(ctx context.Context, list []*dagger.File) ([]string, error) {
	texts := make([]string, len(list))
	group, ctx := errgroup.WithContext(ctx)
	for i, file := range list {
		group.Go(func() (err error) {
			texts[i], err = file.Contents(ctx)
			return err
		})
	}
	return texts, group.Wait()
}
