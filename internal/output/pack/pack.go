// Package pack turns a tree into the archives and wheels of a release, and opens them again.
package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
)

// The values of Options.Format.
const (
	TarGzip = "tar.gz"
	Zip     = "zip"
	Wheel   = "wheel"
)

// Options choose the form of a package. An empty field means the default.
type Options struct {
	Format      string
	RuntimeOnly bool
	// Name, Version and Label are the parts of the file's name.
	Name, Version, Label string
	// Summary, License and URL are for a wheel's metadata.
	Summary, License, URL string
	// PrivateIndex allows a wheel that PyPI would refuse.
	PrivateIndex bool
}

var namePart = regexp.MustCompile(`^([A-Za-z0-9]|\d+!\d)[\w.+-]{0,79}$`)

// Check checks the options, and gives the format its one spelling.
func (o *Options) Check() spec.Problems {
	var problems spec.Problems
	o.Format = strings.TrimPrefix(strings.ToLower(o.Format), ".")
	if o.Format != "" {
		problems.CheckOneOf("--format", o.Format, []string{TarGzip, Zip, Wheel})
	}
	for _, part := range [][2]string{{"--name", o.Name}, {"--version", o.Version}, {"--label", o.Label}} {
		if part[1] != "" && !namePart.MatchString(part[1]) {
			problems.Addf(part[0], "%.100q cannot be part of a file's name: "+
				"give up to 80 letters, digits, dots and dashes", part[1])
		}
	}
	o.checkMetadata(&problems)
	return problems
}

// Tree is an output that has passed its audit.
type Tree struct {
	Dir      string
	Manifest manifest.Manifest
	Promises artifact.Promises
	// ManifestSHA256 is the hash of the manifest's file, from before Manifest was read.
	ManifestSHA256 string
}

// Write writes the tree's packages into the empty directory out. It returns notices for the user.
func (t Tree) Write(ctx context.Context, out string, o Options) ([]string, error) {
	if t.Promises.IsBinding {
		return nil, t.copyPackages(ctx, out, o)
	}
	if t.Promises.Packed {
		return nil, fmt.Errorf("the files of %s are packages already: publish them as they are",
			t.Manifest.Request.Command)
	}
	if files.Exists(os.DirFS(t.Dir), manifest.SubsetPath) {
		return nil, errors.New("this is an unpacked package with only some of its files: give the whole tree")
	}
	if o.Format == "" {
		o.Format = TarGzip
		if t.Promises.Platform().OS.PlainFiles {
			o.Format = Zip
		}
	}
	if o.Format == Wheel {
		return t.writeWheel(ctx, out, o)
	}
	name := t.archiveName(o)
	if !o.RuntimeOnly {
		return nil, t.writeArchive(ctx, filepath.Join(out, name), name, o.Format, t.paths(), nil)
	}
	return nil, t.writeRuntime(ctx, out, name, o.Format)
}

// paths leaves out the optional links, because several unpackers would turn them into text files.
func (t Tree) paths() []string {
	var paths []string
	for _, file := range t.Manifest.Files {
		if !file.IsOptionalLink() {
			paths = append(paths, file.Path)
		}
	}
	return append(paths, manifest.Path)
}

var (
	buildOnly = regexp.MustCompile(`^(include|lib/cmake|lib/link|lib/pkgconfig)/|^lib/[^/]+\.(a|lib)$`)
	runnable  = regexp.MustCompile(`^bin/|^lib/[^/]+\.(so|dylib)(\.\d+)*$`)
)

// split sorts the tree's paths by who needs them.
func (t Tree) split() (runtime, build, debug []string) {
	for _, name := range t.paths() {
		switch {
		case binary.IsDebugInfo(name):
			debug = append(debug, name)
		case buildOnly.MatchString(name):
			build = append(build, name)
		default:
			runtime = append(runtime, name)
		}
	}
	return runtime, build, debug
}

// writeRuntime also writes any debug information, as an archive that unpacks into the same directory.
func (t Tree) writeRuntime(ctx context.Context, out, name, format string) error {
	runtime, _, debug := t.split()
	if !slices.ContainsFunc(runtime, runnable.MatchString) {
		return errors.New("--runtime-only: this tree has no program and no shared library: " +
			"drop the flag, or build with --shared or --programs")
	}
	runtime, subset := t.withoutLinks(runtime)
	top := name + "-runtime"
	if err := t.writeArchive(ctx, filepath.Join(out, top), top, format, runtime, &subset); err != nil || debug == nil {
		return err
	}
	return t.writeArchive(ctx, filepath.Join(out, name+"-debug"), top, format, debug, nil)
}

// writeArchive writes some of the tree's files below the directory top. subset may be nil.
func (t Tree) writeArchive(
	ctx context.Context, stem, top, format string, names []string, subset *manifest.Subset,
) error {
	var entries []archive.Entry
	for _, name := range names {
		entry := archive.Entry{Name: path.Join(top, name), From: name, ModTime: archive.FixedTime}
		if subset != nil {
			entry.From = cmp.Or(subset.Copies[name], name)
		}
		entries = append(entries, entry)
	}
	if subset != nil {
		entries = append(entries, archive.Entry{
			Name: path.Join(top, manifest.SubsetPath), Content: subset.Encode(), ModTime: archive.FixedTime,
		})
	}
	write := archive.WriteTarGzip
	if format == Zip {
		write = archive.WriteZipWithLinks
	}
	return write(stem+"."+format, t.audited(ctx), entries)
}
