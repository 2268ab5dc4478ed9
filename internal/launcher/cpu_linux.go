package launcher

import (
	"os"
	"regexp"
	"strings"
)

// The other lines of /proc/cpuinfo number the cores, or change with their clock.
var cpuTraits = regexp.MustCompile(`(?m)^(vendor_id|cpu family|model|stepping|cache size|flags|Features|CPU \w+)\s*:.*$`)

// describeCPU returns all that -march=native can depend on.
func describeCPU() (string, error) {
	text, err := os.ReadFile("/proc/cpuinfo")
	first, _, _ := strings.Cut(string(text), "\n\n")
	return strings.Join(cpuTraits.FindAllString(first, -1), "\n"), err
}
