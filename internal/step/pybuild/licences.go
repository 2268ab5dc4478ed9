package pybuild

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// locks lists every set of conda packages that the build has.
func (b *builder) locks() []toolchain.Packages {
	sets := slices.Concat([]toolchain.Packages{b.Tools.Packages}, b.Tools.Addons, b.installed)
	return slices.DeleteFunc(sets, func(set toolchain.Packages) bool { return set.Lock == nil })
}

// addLicences gives a repaired wheel the licence of each bundled library. The audit reports a missing licence.
func (b *builder) addLicences(ctx context.Context, w *wheel.Wheel, log *proc.Log) error {
	libraries, err := w.Bundled()
	if err != nil {
		return err
	}
	for _, library := range libraries {
		dir := w.Licences(library.Name())
		isLocked, err := b.addLockedLicences(dir, library)
		if err != nil {
			return err
		}
		if isLocked {
			continue
		}
		paths := b.Tools.MachineLicences(ctx, library.Original)
		if len(paths) == 0 {
			log.Printf("warning: no licence was found for %s", library.Path)
		}
		if err := copyInto(dir, paths); err != nil {
			return err
		}
	}
	return nil
}

// addLockedLicences reports whether the library is from one of the build's locks, and if so copies its licences.
func (b *builder) addLockedLicences(dir string, library wheel.Library) (bool, error) {
	for _, set := range b.locks() {
		file := filepath.Join(set.Prefix, "lib", library.Original)
		sum, err := files.SHA256(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return false, err
		}
		// The machine can have another library of the same name.
		if !strings.HasPrefix(sum, library.Hash) {
			continue
		}
		owner, found, err := set.Owner(file)
		if err != nil || !found {
			return false, err
		}
		if err := toolchain.CopyLicences(dir, owner.Name, set); err != nil {
			return false, err
		}
		if strings.Contains(owner.License, "GCC-exception") {
			return true, b.addGNULicence(dir, library)
		}
		return true, nil
	}
	return false, nil
}

// addGNULicence adds what conda-forge leaves out of its packages of GCC's libraries.
func (b *builder) addGNULicence(dir string, library wheel.Library) error {
	licence := toolchain.GPL3
	if library.Name() == "libquadmath" {
		licence = toolchain.LGPL21
	}
	text, err := licence.Text(b.locks())
	if err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, licence.File), text)
}

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// addDownloadedLicences adds the licences of the projects that CMake's FetchContent downloaded, and so compiled in.
func (b *builder) addDownloadedLicences(w *wheel.Wheel) error {
	paths, err := filepath.Glob(filepath.Join(b.kernelDir(), "_deps", "*-src", "*"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || info.IsDir() || !licenceFile.MatchString(info.Name()) {
			continue
		}
		project := strings.TrimSuffix(filepath.Base(filepath.Dir(path)), "-src")
		if err := copyInto(w.Licences(strings.TrimPrefix(project, "repo-")), []string{path}); err != nil {
			return err
		}
	}
	return nil
}

func copyInto(dir string, paths []string) error {
	for _, path := range paths {
		from, name := filepath.Split(path)
		if err := files.Copy(filepath.Join(dir, name), os.DirFS(from), name); err != nil {
			return err
		}
	}
	return nil
}
