// Package version names this release of kiln.
package version

// Number is kiln's version. It is a constant because Dagger compiles kiln without the git history, and both front ends
// must write the same manifest. Increase it for each release. The first release recorded no version, and counts as
// 0.1.0.
const Number = "0.3.0"

// UnknownRepository stands for kiln's repository in a binary that was not built for a release.
const UnknownRepository = "OWNER/kiln"

// Repository is kiln's repository on GitHub. .ci/scripts/release-binaries.sh sets it.
var Repository = UnknownRepository
