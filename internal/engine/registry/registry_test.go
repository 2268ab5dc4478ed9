package registry_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/engine/binding"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
)

func TestEveryEngineAndCommandIsComplete(t *testing.T) {
	for _, engine := range registry.Engines {
		p := engine.Upstream()
		required := []any{p.Name, p.Title, p.MemoryPerJob}
		if engine != binding.Engine {
			required = append(required, p.Repo, p.Ref, p.Licence, p.Marks)
		}
		for _, value := range required {
			assert.NotEmpty(t, value, p.Name)
		}
	}
	for _, member := range registry.Engines.OnGGML() {
		on := member.OnGGML
		for _, value := range []any{on.Short, on.SystemGGML, on.OptionPrefix, member.LibraryPrefixes} {
			assert.NotEmpty(t, value, member.Name)
		}
	}
	for _, c := range registry.Builds {
		for _, value := range []any{c.Summary, c.Example, c.Resolve, c.ReadVariables, c.Artifact} {
			assert.NotEmpty(t, value, c.Name)
		}
	}
}

func TestAManifestCanHoldEveryOptionOfEveryCommand(t *testing.T) {
	for _, command := range registry.Builds {
		for _, option := range command.Options {
			isInTable := slices.ContainsFunc(spec.Table, func(row spec.Option) bool { return row.Name == option.Name })
			assert.True(t, option.Unrecorded || isInTable, "add the group of --%s to spec.Table", option.Name)
			assert.NotEmpty(t, option.Help, option.Name)
			assert.NotContains(t, option.Usage(), "`", "pflag takes a word in backticks for the value's name")
		}
	}
}

func TestAnOutputOfALaterKilnAsksForAnUpgrade(t *testing.T) {
	for _, request := range []manifest.Request{
		{Command: "build-later", Platform: "linux/amd64"},
		{Command: "build-llama", Platform: "plan9/amd64"},
	} {
		_, err := registry.Artifact(manifest.Manifest{Request: request})
		require.ErrorContains(t, err, "upgrade kiln")
	}
}
