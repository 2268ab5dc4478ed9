package artifact

import (
	"regexp"
	"strings"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// Wheels is a directory of Python wheels. Each wheel's tags state its platform and its minimum version.
type Wheels struct {
	spec.Settings
	// Revision is the spec.WheelsRevision of the kiln that built the wheels.
	Revision int
	// Published says that the wheels were downloaded, and not compiled.
	Published bool
	// Kernels and CPUKernel are as in Promises.
	Kernels   map[*backend.Backend]*regexp.Regexp
	CPUKernel []string
}

// Promises states what docs/audit.md lists for wheels.
func (w Wheels) Promises() Promises {
	return Promises{
		Summary:         []string{"for Python " + strings.Join(w.Wheels.Pythons, ", ")},
		Target:          w.Target,
		Packed:          true,
		Foreign:         w.Published,
		BundledLicences: w.Revision > 0,
		IsProgram:       noPrograms,
		Kernels:         w.Kernels,
		CPUKernel:       w.CPUKernel,
	}
}
