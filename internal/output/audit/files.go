package audit

import (
	"context"
	"slices"
	"strings"

	"dagger/kiln/internal/output/manifest"
)

func checkFiles(_ context.Context, s *subject, r *Result) error {
	// A file that could not be opened is not also reported as missing.
	recorded := slices.DeleteFunc(slices.Clone(s.manifest.Files), s.isUnopened)
	differences := manifest.Differences(recorded, s.found)
	for _, finding := range slices.Concat(differences, s.unreadable) {
		r.failf("%s", finding)
	}
	switch {
	case len(s.unopened) > 0:
		r.Remedy = "make the output's files readable, and remove anything else, or get the output again"
	case len(differences) == 0 && len(s.unreadable) > 0:
		r.Remedy = "the manifest records the file like this: build again, " +
			"and drop whatever in --cmake-args or the source writes it"
	default:
		r.Remedy = s.lost.remedy()
	}
	if s.promises.Platform().OS.PlainFiles && r.Status != Failed {
		checkPlainFiles(s.found, r)
	}
	return nil
}

func (s *subject) isUnopened(file manifest.File) bool {
	for unopened := range s.unopened {
		if file.Path == unopened || strings.HasPrefix(file.Path, unopened+"/") {
			return true
		}
	}
	return false
}
