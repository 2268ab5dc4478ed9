package pipelines

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"dagger/kiln/internal/run/container"
)

// Dagger's progress has a row for every mount and variable, among which the steps are hard to find. It shows a call
// only the first time that it sees the call, and only if the query's span is sampled.

// hidden returns a context whose queries have no rows.
func hidden(ctx context.Context) context.Context {
	span := trace.SpanContextFromContext(ctx)
	return trace.ContextWithSpanContext(ctx, span.WithTraceFlags(span.TraceFlags().WithSampled(false)))
}

// declare tells the engine of a container and of all that it is made from, so that only their pulls and their commands
// get rows. It runs no command.
func (e engine) declare(ctx context.Context, plan *container.Container) error {
	if _, isDeclared := e.declared.Load(plan); isDeclared {
		return nil
	}
	for _, earlier := range plan.Dependencies() {
		if err := e.declare(ctx, earlier); err != nil {
			return err
		}
	}
	if plan.Image == "" {
		if _, err := e.prepared(plan).ID(hidden(ctx)); err != nil {
			return err
		}
	}
	if plan.Image != "" || plan.Args != nil {
		if _, err := e.container(plan).ID(ctx); err != nil {
			return err
		}
	}
	e.declared.Store(plan, true)
	return nil
}
