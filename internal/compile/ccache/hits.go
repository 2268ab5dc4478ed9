package ccache

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Hits summarizes ccache's statistics log by language. For example, "C 3/4, C++ 0/21" means that 3 of 4 C files and
// none of 21 C++ files came from the cache. gpu is the name to use for the language of .cu files. If ccache queried a
// remote, the number of remote hits follows.
func Hits(statsLog, gpu string) string {
	hits := map[string]int{}
	total := map[string]int{}
	var language string
	var remote remoteUse
	for line := range strings.Lines(statsLog) {
		line = strings.TrimSpace(line)
		source, isSource := strings.CutPrefix(line, "# ")
		switch {
		case isSource:
			language = languageOf(source, gpu)
			total[language]++
		case isHit(line):
			hits[language]++
		default:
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

// CountHits returns the number of hits in a statistics log.
func CountHits(statsLog string) int {
	count := 0
	for line := range strings.Lines(statsLog) {
		if isHit(strings.TrimSpace(line)) {
			count++
		}
	}
	return count
}

// RemoteFailed reports whether a statistics log has an error or a timeout of the remote.
func RemoteFailed(statsLog string) bool {
	var remote remoteUse
	for line := range strings.Lines(statsLog) {
		remote.count(strings.TrimSpace(line))
	}
	return remote.failures > 0
}

func isHit(line string) bool { return line == "direct_cache_hit" || line == "preprocessed_cache_hit" }

// remoteUse counts the remote storage events in a statistics log.
type remoteUse struct {
	queried  bool
	hits     int
	failures int
}

func (r *remoteUse) count(line string) {
	event, isRemote := strings.CutPrefix(line, "remote_storage_")
	if !isRemote {
		return
	}
	r.queried = true
	switch event {
	case "hit":
		r.hits++
	case "error", "timeout":
		r.failures++
	}
}

func (r remoteUse) String() string {
	switch {
	case r.failures > 0:
		return fmt.Sprintf("; %d from the remote, which failed %d times: check its address and credentials",
			r.hits, r.failures)
	case r.queried:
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
