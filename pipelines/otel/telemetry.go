// Package telemetry replaces github.com/dagger/otel-go, of which Dagger's generated code uses these four names. The
// original imports gRPC and protobuf, which every new engine would compile before kiln's first step. The engine traces
// each of the module's queries by itself, so all that is lost is the means to add spans.
//
// Dagger deletes internal/ while it reads the module's types, so this module cannot be there.
package telemetry

import (
	"context"
	"os"
	"strings"

	"go.opentelemetry.io/otel/propagation"
)

// Propagator passes the function's span to the engine with each query, so that the query shows below the function.
var Propagator = propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})

// NewEnvCarrier returns the span that the engine has put in the environment.
func NewEnvCarrier(bool) propagation.TextMapCarrier {
	carrier := propagation.MapCarrier{}
	for _, field := range Propagator.Fields() {
		carrier[field] = os.Getenv(strings.ToUpper(field))
	}
	return carrier
}

// InitEmbedded returns a context with that span. It starts no exporter, and so has no use for a resource.
func InitEmbedded(ctx context.Context, _ any) context.Context {
	return Propagator.Extract(ctx, NewEnvCarrier(true))
}

// Close has nothing to flush.
func Close() {}
