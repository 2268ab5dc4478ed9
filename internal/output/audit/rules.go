package audit

import (
	"fmt"
	"slices"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/platform"
)

// These rules hold for a binary in any artifact. A tree's promises come from its manifest, and a wheel's from its tags.
// Each rule returns a finding, or "" if the binary keeps the promise.

func wrongPlatform(file binary.File, promised string) string {
	if file.Platform == promised {
		return ""
	}
	return fmt.Sprintf("%s is for %s, and not for %s", file.Name, file.Platform, promised)
}

func needsLaterSystem(file binary.File, system *platform.OS, promised string) string {
	if !binary.Older(promised, file.Floor) {
		return ""
	}
	return fmt.Sprintf("%s needs version %s of %s, and the minimum version is %s",
		file.Name, file.Floor, system.ABI, promised)
}

// missingLibraries lists the libraries that the loader would not find. exists reports whether the artifact has a file,
// and isOnSystem whether the system may provide a library.
func missingLibraries(file binary.File, exists, isOnSystem func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(file.Needs), func(needed string) bool {
		return isOnSystem(needed) || file.Finds(needed, exists)
	})
}
