package main

import (
	"go/token"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/project"
)

func TestTheCommittedFunctionsAreUpToDate(t *testing.T) {
	code, err := generate()
	require.NoError(t, err)
	assert.Equal(t, string(code), testkit.Read(t, "../../..", fileName), "run `make generate`")
	schema, err := project.Schema()
	require.NoError(t, err)
	assert.Equal(t, string(schema), testkit.Read(t, "../../..", project.SchemaFile), "run `make generate`")
}

func TestDaggerCanTakeEveryOptionsName(t *testing.T) {
	// Dagger puts a dash before a digit, so avx512 would become --avx-512.
	letters := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for _, command := range registry.Builds {
		for _, option := range options(command.Options) {
			assert.Regexp(t, letters, option.Name)
			assert.False(t, token.IsKeyword(parameter(option)), option.Name)
			assert.NotContains(t, []string{"output", "json"}, option.Name, "`dagger call` has this flag itself")
		}
	}
}
