// Package version names this release of kiln.
package version

// Number is kiln's version. It is a constant because Dagger compiles kiln without the git history, and both front ends
// must write the same manifest. Increase it for each release. The first release recorded no version, and counts as
// 0.1.0.
const Number = "0.2.0"
