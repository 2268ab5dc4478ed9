package cmake

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Definition is a -DNAME[:TYPE]=VALUE argument.
type Definition struct{ Name, Type, Value string }

var definition = regexp.MustCompile(`(?s)^-D([\w.+/-]+)(?::(\w+))?=(.*)$`)

// ParseDefinition parses a CMake argument, and reports whether the argument is a definition.
func ParseDefinition(arg string) (Definition, bool) {
	match := definition.FindStringSubmatch(arg)
	if match == nil {
		return Definition{}, false
	}
	return Definition{match[1], match[2], match[3]}, true
}

// Seed returns a toolchain file that sets the same cache variables as the definitions in args. Use it when another
// program starts CMake: CMake reads the toolchain file's path from the environment, so the definitions apply even if
// that program does not forward arguments.
func Seed(args []string) string {
	var text strings.Builder
	text.WriteString(`get_property(kiln_trying GLOBAL PROPERTY IN_TRY_COMPILE)
if(kiln_trying OR KILN_SEEDED)
  return()
endif()
`)
	for _, arg := range append([]string{"-DKILN_SEEDED:INTERNAL=ON"}, args...) {
		if d, ok := ParseDefinition(arg); ok {
			fence := strings.Repeat("=", strings.Count(d.Value, "=")+1)
			// CMake ignores a newline that directly follows an opening bracket.
			fmt.Fprintf(&text, "set(%s [%s[\n%s]%s] CACHE %s \"\" FORCE)\n",
				d.Name, fence, d.Value, fence, cmp.Or(d.Type, "STRING"))
		}
	}
	return text.String()
}
