// Package standalone lets the Dagger module's binary start outside a function call, to act as the command line.
//
// Dagger's generated client panics in its init function unless the environment names a session. Go initializes this
// package first, because its path sorts before the client's and the client also imports os. Import nothing else here.
package standalone

import "os"

// Path is where a container has the module's binary. The binary is the command line only under this name.
const Path = "/usr/local/bin/kiln"

// Active reports whether this process is the command line.
func Active() bool {
	self, err := os.Executable()
	return err == nil && self == Path
}

var sessionVariables = []string{"DAGGER_SESSION_PORT", "DAGGER_SESSION_TOKEN"}

// placeholder is no usable port. The client connects only for a query, and the command line makes none.
const placeholder = "0"

func init() {
	for _, name := range sessionVariables {
		if Active() && os.Getenv(name) == "" {
			_ = os.Setenv(name, placeholder) // the name is valid
		}
	}
}

// RestoreEnv removes the variables that this package has set.
func RestoreEnv() {
	for _, name := range sessionVariables {
		if os.Getenv(name) == placeholder {
			_ = os.Unsetenv(name) // the name is valid
		}
	}
}
