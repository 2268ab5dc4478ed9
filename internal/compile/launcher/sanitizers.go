package launcher

import (
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/files"
)

var crossGCC = regexp.MustCompile(`-g(cc|\+\+)$`)

func (c Config) isSanitizingLockedGCC(compile []string) bool {
	hasCompiler := func(root string) bool {
		_, isInside := files.Within(root, compile[0])
		return isInside
	}
	sanitizes := func(arg string) bool { return strings.HasPrefix(arg, "-fsanitize=") }
	return crossGCC.MatchString(compile[0]) && slices.ContainsFunc(c.Roots, hasCompiler) &&
		slices.ContainsFunc(compile, sanitizes)
}

// hideRootsFromSanitizers changes a command and its environment for two paths that GCC's prefix maps do not reach.
func hideRootsFromSanitizers(compile, env []string, dir string) (newCompile, newEnv []string) {
	// The sanitizers record the path of each header, so GCC must find its own headers by relative paths.
	compile = slices.Concat([]string{relative(dir, compile[0])}, compile[1:],
		[]string{"-no-canonical-prefixes", "-fno-canonical-system-headers"})
	// If a file has no code but a sanitizer's, the assembler writes its debug information, with the working directory.
	const assemblerMap = "-Wa,--debug-prefix-map="
	return append(compile, assemblerMap+dir+"=."), append(env, "CCACHE_IGNOREOPTIONS="+assemblerMap+"*")
}
