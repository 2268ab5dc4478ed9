package step

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
)

// CacheKey names the compiled objects that a build can use, by its command, its target and its toolchains. It leaves
// out sources and versions, so that a build of a new commit starts from the previous commit's objects.
func CacheKey(command engine.Command, r spec.Resolved) string {
	parts := []any{r.Target, r.Engines, r.Tools}
	if command.Wheels {
		parts = append(parts, r.Wheels.Pythons, r.Wheels.Profile, r.Wheels.FromSource)
	}
	for _, step := range Plan(command, r) {
		for _, name := range step.Needs().Locks {
			if own, isKnown := images.Find(name); isKnown {
				parts = append(parts, own.Lock().ID())
			}
		}
	}
	data, _ := json.Marshal(parts) // strings and numbers always encode
	name := strings.TrimPrefix(command.Name, "build-")
	return fmt.Sprintf("kiln-%d-%s-%s-%.6x", ccache.Format, name, r.Tools.Name, sha256.Sum256(data))
}
