// Package version names this release of kiln.
package version

// Number is a constant because Dagger compiles kiln without its git history, and both front ends must write the same
// manifest. Raise it with each release. The first release, which records no version, counts as 0.1.0.
const Number = "0.2.0"
