package engine

import (
	"cmp"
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
	normal := wheel.NormalVersion(version)
	if normal == "" {
		return "", fmt.Errorf("%q is not a valid version of a Python package: "+
			"give one such as 2.9.0, 2.9.0rc1, 2.9.0.dev20260101 or 2.9.0+cpu", version)
	}
	return normal, nil
}

// ResolveRelease resolves the source of a project whose release tags are its versions after a "v". A version gives the
// default ref, and a release tag gives the default version. It returns the version, or "" if only the source knows.
func (c Catalog) ResolveRelease(r *spec.Resolver, p *Project, version string) string {
	given := r.Source(p.Name)
	normal := wheel.NormalVersion(version)
	if given.Dir == "" && given.Ref == "" && normal != "" {
		// The tag keeps the user's spelling: PyTorch has v2.9.0-rc1, and SGLang has v0.5.0rc1.
		release, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(version)), "+")
		given.Ref = "v" + strings.TrimPrefix(release, "v")
	}
	c.ResolveSource(r, p, "")
	if tag := r.Checkouts[0].Ref; version == "" && strings.HasPrefix(tag, "v") {
		return wheel.NormalVersion(tag)
	}
	return cmp.Or(normal, version)
}
