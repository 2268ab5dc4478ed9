package launcher

import "os"

const (
	prefixVariable = "CCACHE_PREFIX"
	// failOnMiss makes ccache fail where it would run the compiler.
	failOnMiss = prefixVariable + "=false"
)

// ProbeEnv makes the launcher succeed if ccache has the object, and otherwise fail without compiling. It leaves no
// trace in ccache's statistics. Unless preprocess is set, it fails at once if only the preprocessor could tell.
func ProbeEnv(preprocess bool) []string {
	mode := "CCACHE_READONLY_DIRECT=1"
	if preprocess {
		mode = "CCACHE_READONLY=1"
	}
	return []string{mode, "CCACHE_NOSTATS=1", "CCACHE_STATSLOG=", failOnMiss}
}

func isProbe() bool { return os.Getenv(prefixVariable) != "" }
