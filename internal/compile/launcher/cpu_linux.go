package launcher

import (
	"os"
	"regexp"
	"strings"
)

// cpuTraits matches the stable lines of /proc/cpuinfo. The other lines number the cores or vary with the clock speed.
var cpuTraits = regexp.MustCompile(
	`(?m)^(vendor_id|cpu family|model|stepping|cache size|flags|Features|CPU \w+)\s*:.*$`)

// describeCPU returns every CPU property that -march=native can depend on.
func describeCPU() (string, error) {
	text, err := os.ReadFile("/proc/cpuinfo")
	first, _, _ := strings.Cut(string(text), "\n\n")
	return strings.Join(cpuTraits.FindAllString(first, -1), "\n"), err
}
