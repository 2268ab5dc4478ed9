package ccache

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestHitsCountsEachLanguageApart(t *testing.T) {
	results := rapid.SampledFrom([]string{
		"cache_miss\ndirect_cache_miss", "direct_cache_hit", "direct_cache_miss\npreprocessed_cache_hit",
	})
	testkit.Property(t, func(t *rapid.T) {
		log, hits := "", map[string]int{}
		for _, file := range rapid.Permutation([]string{"a.c", "b.c", "a.cpp", "a b.cc", "k.cu"}).Draw(t, "files") {
			result := results.Draw(t, "result")
			log += "# ../src/" + file + "\n" + result + "\nlocal_storage_read_hit\n"
			if result[0] == 'd' {
				hits[file]++
			}
		}
		want := fmt.Sprintf("C %d/2, C++ %d/2, CUDA %d/1",
			hits["a.c"]+hits["b.c"], hits["a.cpp"]+hits["a b.cc"], hits["k.cu"])
		assert.Equal(t, want, Hits(log, "CUDA"))
	})
}

func TestHitsReportsTheRemote(t *testing.T) {
	const hit = "# a.c\ndirect_cache_hit\nremote_storage_hit\nremote_storage_read_hit\n"
	assert.Equal(t, "C 1/1; 1 from the remote", Hits(hit, "HIP"))
	assert.Equal(t, "C 0/1; 0 from the remote", Hits("# a.c\nremote_storage_miss\n", "HIP"))
	assert.Equal(t, "C 1/1, HIP 0/1; 1 from the remote, which failed 2 times: check its address and credentials",
		Hits(hit+"# k.cu\nremote_storage_error\nremote_storage_timeout\n", "HIP"))
}
