package audit

import (
	"context"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/platform"
)

// dyldRevision is the first revision, of trees and of wheels, that promises to pass dyld's checks.
const dyldRevision = 2

func checkDyld(ctx context.Context, s *subject, r *Result) error {
	switch {
	case s.promises.Platform().OS.ABI != platform.ABIMacOS:
		return r.skip("the output is not for macOS")
	case s.promises.Foreign:
		return r.skip(noBinaries)
	case s.revision() < dyldRevision:
		return r.skip("the kiln that built the output did not promise this")
	}
	isChecked := map[string]bool{} // a universal binary is listed once for each half
	for _, file := range s.binaries() {
		if file.Archive || isChecked[file.Name] {
			continue
		}
		isChecked[file.Name] = true
		dir, name := s.locate(file.Name)
		refusals, err := binary.DyldRefusals(ctx, filepath.Join(dir, name))
		if err != nil {
			refusals = append(refusals, err.Error())
		}
		if len(refusals) > 0 {
			r.failf("macOS would not load %s: %s", file.Name, strings.Join(refusals, "; "))
		}
	}
	return nil
}
