package spec

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/manifest"
)

func TestItemsSplitsAtEverySeparatorAndDropsRepeats(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		items := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z0-9=.+-]{1,6}`), 1, 6, rapid.ID).Draw(t, "items")
		separator := rapid.StringMatching(`[,; \t]{1,3}`).Draw(t, "separator")
		assert.Equal(t, items, Items(strings.Join(items, separator), separator+items[0]))
	})
}

func TestWordsKeepAnyArguments(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "words")
		assert.Equal(t, words, JoinWords(words).List())
	})
}

// An option needs no field of its own in the manifest.
func TestANewOptionGoesFromItsFlagThroughTheManifest(t *testing.T) {
	option := Option{Name: "new", Field: func(b *Build) any { return &b.CUDAVersion }}
	command := Command{Name: "build-new", Options: []Option{option}}
	var call Call
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	command.AddFlags(flags, &call)
	require.NoError(t, flags.Parse([]string{"--new", "a value"}))

	m := manifest.Manifest{Request: command.Record(call.Build)}
	assert.Equal(t, map[string]json.RawMessage{"new": []byte(`"a value"`)}, m.Request.Options)
	again, err := command.FromManifest(m)
	require.NoError(t, err)
	assert.Equal(t, "a value", again.CUDAVersion)

	_, err = Command{}.FromManifest(m)
	require.ErrorContains(t, err, "upgrade kiln")
	m.Request.Options["new"] = []byte("7")
	_, err = command.FromManifest(m)
	require.ErrorContains(t, err, "its option new is damaged")
}

func TestAFlagOverridesItsVariableButCMakeArgumentsAddUp(t *testing.T) {
	command := Command{Options: append(SourceOptions(Upstream{Engine: "x"}), CommonOptions...)}
	var call Call
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	command.AddFlags(flags, &call)
	require.NoError(t, flags.Parse([]string{"--source", "dir", "--cmake-args", "-DA=flag"}))

	variables := &Variables{Get: func(name string) string { return map[string]string{"JOBS": "3", "REF": "v1"}[name] }}
	variables.Copy("JOBS", "jobs")
	variables.Copy("REF", "ref")
	variables.Define("REF", "A")
	applied := variables.Apply(flags, &call.Build)
	assert.Equal(t, Applied{
		Arguments: []string{"--jobs", "3", "--cmake-args", "-DA=v1"}, Remarks: []string{"a flag overrides REF"},
	}, applied)
	assert.Equal(t, 3, call.Run.Jobs)
	assert.Equal(t, &Source{Dir: "dir"}, call.Build.Source("x"))
	assert.Equal(t, []string{"-DA=v1", "-DA=flag"}, call.Build.CMakeArgs.List())
}
