package request

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/ccache"
)

// CacheKey names the compiled objects that the request can use: those of its command, target and toolchains.
// Sources and versions are left out, so that a build of a new commit starts from the last one's objects.
func (r *Request) CacheKey() string {
	parts := []any{r.Target, r.Engines, r.Toolchain}
	if r.Wheels != nil {
		parts = append(parts, r.Wheels.Pythons, r.Wheels.Profile, r.Wheels.FromSource)
	}
	for _, s := range slices.Concat(r.Plan().Builds...) {
		for _, name := range s.Locks() {
			if own, known := images.Find(name); known {
				parts = append(parts, own.Lock().ID())
			}
		}
	}
	data, _ := json.Marshal(parts) // strings and numbers always encode
	return fmt.Sprintf("kiln-%d-%s-%s-%.6x", ccache.Format, strings.TrimPrefix(r.Command, "build-"), r.Toolchain.Name, sha256.Sum256(data))
}
