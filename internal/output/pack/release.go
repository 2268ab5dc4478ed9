package pack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/archive"
)

// CheckSameCommits refuses two outputs that were built from one ref while it pointed to different commits. That happens
// when a target fails after an update, and keeps its earlier output.
func CheckSameCommits(m, other manifest.Manifest, otherName string) error {
	for _, a := range m.Sources {
		for _, b := range other.Sources {
			if a.Name == b.Name && a.Repo == b.Repo && a.Ref == b.Ref && a.Repo != "" && a.Commit != b.Commit {
				return fmt.Errorf("it has the commit %.12s of %.40s's %.80s, and %s has %.12s: "+
					"build the older one again, or mix the commits with --force",
					a.Commit, a.Name, a.Ref, otherName, b.Commit)
			}
		}
	}
	return nil
}

// checkRelease compares the tree with the packages in out that have its name and version.
func (t Tree) checkRelease(ctx context.Context, out string, o Options) error {
	if len(t.Manifest.Sources) == 0 || t.Manifest.Sources[0].Repo == "" && len(t.Manifest.Sources) == 1 {
		return nil
	}
	entries, err := os.ReadDir(out)
	if err != nil {
		return err
	}
	name, version := wheel.Normalize(cmp.Or(o.Name, t.defaultName())), cmp.Or(o.Version, t.defaultVersion())
	for _, entry := range entries {
		file := entry.Name()
		hasVersion := strings.Contains(file, "-"+version+"-") ||
			strings.Contains(file, "-"+wheel.NormalVersion(version)+"-")
		if !hasVersion || !strings.HasPrefix(wheel.Normalize(file), name) {
			continue
		}
		var other manifest.Manifest
		isManifest := func(name string) bool { return strings.HasSuffix(name, "/"+manifest.Path) }
		// A file that is not a package says nothing about the release.
		_ = archive.ReadEntry(ctx, filepath.Join(out, file), isManifest, func(in io.Reader) (err error) {
			other, err = manifest.Decode(in)
			return err
		})
		if err := cmp.Or(ctx.Err(), CheckSameCommits(t.Manifest, other, file)); err != nil {
			return err
		}
	}
	return nil
}
