package pack

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/archive"
)

var tarName, zipName = regexp.MustCompile(`(?i)\.(tar\.gz|tgz)$`), regexp.MustCompile(`(?i)\.(zip|whl)$`)

// IsNamedLikeOne reports whether Open takes a file of that name for a package.
func IsNamedLikeOne(name string) bool { return tarName.MatchString(name) || zipName.MatchString(name) }

// Open returns the directory of the tree at a path. If the path is a package, Open first unpacks it into the new
// directory dir. A wheel's libraries get their original names back there. A package is untrusted.
func Open(ctx context.Context, given, dir string) (string, error) {
	if info, err := os.Stat(given); err != nil || info.IsDir() {
		// The reader of the manifest reports a missing directory.
		tree, err := filepath.Abs(given)
		if err != nil {
			return "", err
		}
		return withOriginalNames(ctx, tree, dir)
	}
	var names []string
	var err error
	switch {
	case tarName.MatchString(given):
		names, err = archive.ExtractTarGzip(ctx, given, dir, archive.DownwardLinks)
	case zipName.MatchString(given):
		names, err = unzip(ctx, given, dir)
	default:
		return "", fmt.Errorf("%s is a file, but no .tar.gz, .zip or .whl: give an output or a package of kiln's",
			given)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w: get the package again", given, err)
	}
	tree, err := findTree(given, dir, names)
	if err != nil {
		return "", err
	}
	if strings.EqualFold(filepath.Ext(given), ".whl") {
		if err := checkWheel(ctx, given, dir); err != nil {
			return "", fmt.Errorf("%s: %w: get the package again", given, err)
		}
	}
	return withOriginalNames(ctx, tree, dir)
}

// checkWheel checks the files of an unpacked wheel that are outside its tree, and so not in the manifest.
func checkWheel(ctx context.Context, given, dir string) error {
	w, err := wheel.Read(dir)
	switch {
	case err != nil:
		return err
	case !strings.EqualFold(w.String(), filepath.Base(given)):
		return fmt.Errorf("it is %s by its own metadata", w)
	}
	return cmp.Or(w.CheckRecord(ctx), w.CheckMetadata())
}

func unzip(ctx context.Context, given, dir string) ([]string, error) {
	in, err := wheel.Open(given)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return in.Extract(ctx, dir, archive.DownwardLinks)
}

// findTree returns the one tree of a package whose entries, names, were unpacked into dir.
func findTree(given, dir string, names []string) (string, error) {
	var found []string
	for _, top := range []string{".", "*", "*/" + wheelTree} {
		matches, _ := fs.Glob(os.DirFS(dir), path.Join(top, manifest.Path)) // the patterns are valid
		found = append(found, matches...)
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%s has %d manifests, and not one: give a package of `kiln package`, "+
			"other than the one with the debug information", given, len(found))
	}
	top := strings.TrimSuffix(found[0], manifest.Path)
	for _, name := range names {
		isOutside := !strings.HasPrefix(name+"/", top) && name != "."
		// A wheel also has its module and its metadata.
		if isOutside && path.Base(top) != wheelTree {
			return "", fmt.Errorf("%s has %.200q beside its tree, which kiln did not put there: get the package again",
				given, name)
		}
	}
	return filepath.Join(dir, top), nil
}
