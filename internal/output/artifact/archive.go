package artifact

import "dagger/kiln/internal/spec"

// Archive is a zip with the C++ libraries and headers of one wheel.
type Archive struct {
	spec.Settings
	// Revision is as in Wheels.
	Revision int
	// Name is the archive's name in the summary.
	Name string
	// FromUsersWheel says that the user gave the wheel, so kiln compiled nothing.
	FromUsersWheel bool
}

// Promises states what docs/audit.md lists for a zip.
func (a Archive) Promises() Promises {
	promises := Wheels{Settings: a.Settings, Revision: a.Revision}.Promises()
	if a.FromUsersWheel {
		promises.Summary = []string{a.Name}
		promises.Foreign = true
	}
	return promises
}
