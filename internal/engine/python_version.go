package engine

import (
	"fmt"
	"strconv"
	"strings"

	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
)

// PostRelease returns the version of a release's nth build.
func PostRelease(version string, n int) (string, error) {
	if n > 1 {
		version += ".post" + strconv.Itoa(n)
	}
	if !wheel.IsVersion(version) {
		return "", fmt.Errorf("%q is not a version in Python's normal form: "+
			"give one such as 2.9.0, 2.9.0rc1, 2.9.0.dev20260101 or 2.9.0+cpu", version)
	}
	return version, nil
}

// ResolveRelease resolves the source of a project whose release tags are its versions after a "v". A version gives the
// default ref, and a release tag gives the default version. It returns the version, or "" if only the source knows.
func (c Catalog) ResolveRelease(r *spec.Resolver, p *Project, version string) string {
	given := r.Source(p.Name)
	version = strings.TrimPrefix(version, "v")
	if given.Dir == "" && given.Ref == "" && wheel.IsVersion(version) {
		release, _, _ := strings.Cut(version, "+")
		given.Ref = "v" + release
	}
	c.ResolveSource(r, p, "")
	tag, isTagged := strings.CutPrefix(r.Checkouts[0].Ref, "v")
	if version == "" && isTagged && wheel.IsVersion(tag) {
		return tag
	}
	return version
}
