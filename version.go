package main

import "dagger/kiln/internal/sys/version"

// Print kiln's version
func (k *Kiln) Version() string { return version.Number }
