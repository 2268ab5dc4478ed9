package ccache

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Hits sums up ccache's statistics log by language: "C 3/4, C++ 0/21" says that 3 of 4 C files came from the cache.
// gpu is the language of the .cu files. If a remote was asked, its share follows.
func Hits(statsLog, gpu string) string {
	hits, total, language := map[string]int{}, map[string]int{}, ""
	var remote remoteUse
	for line := range strings.Lines(statsLog) {
		line = strings.TrimSpace(line)
		if source, isSource := strings.CutPrefix(line, "# "); isSource {
			language = languageOf(source, gpu)
			total[language]++
		} else if line == "direct_cache_hit" || line == "preprocessed_cache_hit" {
			hits[language]++
		} else {
			remote.count(line)
		}
	}
	var report []string
	for _, language := range []string{"C", "C++", gpu} {
		if total[language] > 0 {
			report = append(report, fmt.Sprintf("%s %d/%d", language, hits[language], total[language]))
		}
	}
	return strings.Join(report, ", ") + remote.String()
}

type remoteUse struct {
	asked          bool
	hits, failures int
}

func (r *remoteUse) count(line string) {
	event, isRemote := strings.CutPrefix(line, "remote_storage_")
	r.asked = r.asked || isRemote
	switch {
	case isRemote && event == "hit":
		r.hits++
	case isRemote && (event == "error" || event == "timeout"):
		r.failures++
	}
}

func (r remoteUse) String() string {
	switch {
	case r.failures > 0:
		return fmt.Sprintf("; %d from the remote, which failed %d times: check its address and credentials", r.hits, r.failures)
	case r.asked:
		return fmt.Sprintf("; %d from the remote", r.hits)
	}
	return ""
}

func languageOf(source, gpu string) string {
	switch filepath.Ext(source) {
	case ".c", ".m":
		return "C"
	case ".cu":
		return gpu
	}
	return "C++"
}
