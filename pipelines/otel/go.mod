module github.com/dagger/otel-go

go 1.26.1

require go.opentelemetry.io/otel v1.43.0
