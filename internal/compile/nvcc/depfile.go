package nvcc

import (
	"bytes"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// lineMarker matches GCC's line marker for the start of a file.
var lineMarker = regexp.MustCompile(`^# [01] ("[^<].*")( 1( \d)*)?$`)

var makeEscaper = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$")

// writeDepfile writes a Makefile rule with the files that the passes have read.
func writeDepfile(path, target string, passes []command) error {
	rule := []string{makeEscaper.Replace(target) + ":"}
	seen := map[string]bool{}
	for _, pass := range passes {
		text, err := os.ReadFile(pass.output())
		if err != nil {
			return err
		}
		for _, file := range filesRead(text) {
			if !seen[file] {
				seen[file] = true
				rule = append(rule, makeEscaper.Replace(file))
			}
		}
	}
	return os.WriteFile(path, []byte(strings.Join(rule, " \\\n ")+"\n"), 0o644)
}

// filesRead returns the source and the headers of some preprocessed text.
func filesRead(text []byte) []string {
	var names []string
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, []byte("# 0 ")) && !bytes.HasPrefix(line, []byte("# 1 ")) {
			continue
		}
		match := lineMarker.FindSubmatch(bytes.TrimSuffix(line, []byte("\n")))
		// After the source's own marker, one without the flag 1 is from #line, or names the working directory.
		if match == nil || len(names) > 0 && len(match[2]) == 0 {
			continue
		}
		if name, err := strconv.Unquote(string(match[1])); err == nil {
			names = append(names, name)
		}
	}
	return names
}
