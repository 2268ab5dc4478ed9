package sbom

import (
	"encoding/json"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"

	"dagger/kiln/internal/output/manifest"
)

// serialSpace is the namespace of kiln's name-based UUIDs. Another would change every SBOM.
var serialSpace = uuid.NewSHA1(uuid.Nil, []byte("kiln"))

// serialNumber covers the output's files too, since builds with different flags have the same components.
func serialNumber(bom *cdx.BOM, output []manifest.File) (string, error) {
	content, err := json.Marshal([]any{bom, output})
	if err != nil {
		return "", err
	}
	return uuid.NewSHA1(serialSpace, content).URN(), nil
}
