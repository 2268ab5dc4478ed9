package pack

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
)

// Open returns the directory of the tree at a path. If the path is a package, Open first unpacks it into the new
// directory dir. A package is untrusted.
func Open(ctx context.Context, given, dir string) (string, error) {
	if info, err := os.Stat(given); err != nil || info.IsDir() {
		return filepath.Abs(given) // the reader of the manifest reports a missing directory
	}
	u := &unpacker{dir: dir, links: map[string]string{}, seen: map[string]bool{}}
	var err error
	switch name := strings.ToLower(given); {
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		err = u.untar(ctx, given)
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".whl"):
		err = u.unzip(ctx, given)
	default:
		return "", fmt.Errorf("%s is a file, but no .tar.gz, .zip or .whl: give an output or a package of kiln's",
			given)
	}
	if err == nil {
		err = u.makeLinks()
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w: get the package again", given, err)
	}
	return u.findTree(given)
}

// unpacker makes symbolic links last, so that no file is written through a link.
type unpacker struct {
	dir   string
	links map[string]string
	seen  map[string]bool
	size  int64
}

func (u *unpacker) untar(ctx context.Context, archive string) error {
	in, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer in.Close()
	plain, err := gzip.NewReader(ctxio.Reader(ctx, in))
	if err != nil {
		return err
	}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// gzip's checksum comes after the padding.
			_, err = io.Copy(io.Discard, io.LimitReader(plain, 1<<20))
			return err
		}
		if err != nil {
			return err
		}
		content := io.Reader(entries)
		if header.Typeflag == tar.TypeSymlink {
			content = strings.NewReader(header.Linkname)
		}
		if err := u.add(header.Name, header.FileInfo(), content); err != nil {
			return err
		}
	}
}

func (u *unpacker) unzip(ctx context.Context, archive string) error {
	in, err := wheel.Open(archive)
	if err != nil {
		return err
	}
	defer in.Close()
	for _, entry := range in.Entries {
		if err := u.addZipped(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(ctx context.Context, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return u.add(entry.Name, entry.FileInfo(), ctxio.Reader(ctx, content))
}

// add adds one entry. The content of a symbolic link is its target.
func (u *unpacker) add(name string, info fs.FileInfo, content io.Reader) error {
	name = path.Clean(name)
	switch {
	case !filepath.IsLocal(name):
		return fmt.Errorf("its entry %.200q would be written outside its directory", name)
	case u.seen[name]:
		return fmt.Errorf("it has the entry %.200q twice", name)
	case len(u.seen) >= wheel.MaxEntries:
		return fmt.Errorf("it is over the limit of %d entries", wheel.MaxEntries)
	case info.Size() > wheel.MaxUnpackedSize-u.size:
		return fmt.Errorf("its unpacked size is over the limit of %s", humanize.IBytes(wheel.MaxUnpackedSize))
	}
	u.seen[name] = true
	u.size += info.Size()
	switch info.Mode().Type() {
	case fs.ModeDir:
		return nil
	case fs.ModeSymlink:
		const longestName = 255
		target, err := io.ReadAll(io.LimitReader(content, longestName))
		u.links[name] = string(target)
		return err
	case 0:
		return files.Create(filepath.Join(u.dir, name), content, files.Mode(info.Mode()))
	}
	return fmt.Errorf("its entry %.200q is neither a file nor a symbolic link", name)
}

// makeLinks accepts only links that lead downwards, as all links in a tree do.
func (u *unpacker) makeLinks() error {
	for name, target := range u.links {
		if !filepath.IsLocal(target) || target != path.Clean(target) {
			return fmt.Errorf("its link %.200q could lead outside its directory", name)
		}
		if err := files.Symlink(target, filepath.Join(u.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) findTree(given string) (string, error) {
	var found []string
	for _, top := range []string{".", "*", "*/" + wheelTree} {
		matches, _ := fs.Glob(os.DirFS(u.dir), path.Join(top, manifest.Path)) // the patterns are valid
		found = append(found, matches...)
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%s has %d manifests, and not one: give a package of `kiln package`, "+
			"other than the one with the debug information", given, len(found))
	}
	top := strings.TrimSuffix(found[0], manifest.Path)
	for name := range u.seen {
		isOutside := !strings.HasPrefix(name+"/", top) && name != "."
		// A wheel also has its module and its metadata.
		if isOutside && path.Base(top) != wheelTree {
			return "", fmt.Errorf("%s has %.200q beside its tree, which kiln did not put there: get the package again",
				given, name)
		}
	}
	return filepath.Join(u.dir, top), nil
}
