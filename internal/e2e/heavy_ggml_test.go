package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// This test is not parallel, so that later tests find ggml's objects in ccache.
func TestHeavyOlderGGMLPassesItsOwnTestsFromAMovedTree(t *testing.T) {
	checkBreaksSince(t, checkRealGGML(t, "0.17.0"))
}

func TestHeavyLlamaConsumerLinksEveryLibraryOnRealGGML(t *testing.T) {
	old, current := realGGML(t, "0.17.0"), realGGML(t, "1.1.1")
	checkLlamaConsumer(t, []llamaCase{
		{"2025 static", "2025", old, []string{unoptimized}, nil, "0"},
		{"2026 static", "2026", current, []string{"--openssl"}, []string{"llama-common-base", "vendor-hash"}, "1"},
		{"2026 shared", "2026", current, []string{"--shared", unoptimized}, []string{"llama-common-base"}, "0"},
	})
}

func TestHeavyTwoColdBuildsOfRealGGMLAreIdentical(t *testing.T) {
	t.Parallel()
	checkTwoColdBuildsOfRealGGML(t, "--shared")
}

func checkTwoColdBuildsOfRealGGML(t *testing.T, kind string) {
	t.Helper()
	log := newTwoBuilders(t).checkIdentical(t, realGGML(t, "1.1.1"), "build-ggml", unoptimized, kind)
	assert.Regexp(t, `ccache hits: C 0/\d+, C\+\+ 0/`, log)
}
