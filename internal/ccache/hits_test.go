package ccache

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/testkit"
)

func TestHitsCountsEachLanguageApart(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		log, hits := "", map[string]int{}
		for _, file := range rapid.Permutation([]string{"a.c", "b.c", "a.cpp", "a b.cc", "k.cu"}).Draw(t, "files") {
			result := rapid.SampledFrom([]string{"cache_miss\ndirect_cache_miss", "direct_cache_hit", "direct_cache_miss\npreprocessed_cache_hit"}).Draw(t, "result")
			log += "# ../src/" + file + "\n" + result + "\nlocal_storage_read_hit\n"
			if result[0] == 'd' {
				hits[file]++
			}
		}
		assert.Equal(t, fmt.Sprintf("C %d/2, C++ %d/2, CUDA %d/1", hits["a.c"]+hits["b.c"], hits["a.cpp"]+hits["a b.cc"], hits["k.cu"]), Hits(log, "CUDA"))
	})
}
