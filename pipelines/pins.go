//go:build pins

package pipelines

// These are the packages that Dagger's generated code imports. That code is not committed, so without this file
// `go mod tidy` would drop them from go.mod, and each engine would take the newest release of the day.
// No build sets the tag: only `go mod tidy` reads the file.
import (
	_ "github.com/Khan/genqlient/graphql"
	_ "github.com/dagger/otel-go"
	_ "github.com/dagger/querybuilder"
	_ "github.com/vektah/gqlparser/v2/gqlerror"
	_ "go.opentelemetry.io/otel"
	_ "go.opentelemetry.io/otel/sdk/resource"
	_ "go.opentelemetry.io/otel/trace"
)
