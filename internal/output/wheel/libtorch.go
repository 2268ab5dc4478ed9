package wheel

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// libtorchDirs maps the directories of a PyTorch wheel to libtorch's directories. The first match wins.
var libtorchDirs = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`^torch/(lib/)?include/`), "include/"},
	{regexp.MustCompile(`^(torch/lib|[^/]+\.libs)/`), "lib/"},
	{regexp.MustCompile(`^torch/bin/`), "bin/"},
	{regexp.MustCompile(`^torch/share/cmake/`), "share/cmake/"},
	// Binaries find .dylibs through a relative path, so .dylibs must stay next to lib.
	{regexp.MustCompile(`^torch/\.dylibs/`), ".dylibs/"},
	{regexp.MustCompile(`^[^/]+\.dist-info/licenses/`), "share/licenses/"},
}

// pythonOnly matches the files in lib that only Python uses.
var pythonOnly = regexp.MustCompile(`^lib/(libtorch_python|libnnapi_backend|.*\.cpython-|.*\.pyc?$)`)

// WriteLibtorch writes the C++ part of a PyTorch wheel into dir as two identical zip files, one named after the
// version and one named "latest". It returns the name of the wheel's platform.
func (w *Wheel) WriteLibtorch(ctx context.Context, dir, scratch string) (platformName string, err error) {
	root := filepath.Join(scratch, "libtorch")
	if err := w.writeBuildInfo(root); err != nil {
		return "", err
	}
	if err := w.copyLibtorch(ctx, root); err != nil {
		return "", err
	}
	target, err := w.libtorchPlatform(ctx, root)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"include", "share/cmake"} {
		if !files.Exists(os.DirFS(root), name) {
			return "", fmt.Errorf("%s has no torch/%s, which is needed to build against libtorch: "+
				"give a complete wheel", w.Name, name)
		}
	}
	names, err := files.List(os.DirFS(scratch))
	if err != nil {
		return "", err
	}
	// The zip always has a bin directory, even if the directory is empty.
	names = append([]string{"libtorch/bin/"}, names...)
	prefix := "libtorch-" + target.Libtorch + "-"
	zipName := prefix + w.Version + ".zip"
	if err := archive.WriteZip(filepath.Join(dir, zipName), ctxio.DirFS(ctx, scratch), names); err != nil {
		return "", err
	}
	if err := files.Copy(filepath.Join(dir, prefix+"latest.zip"), ctxio.DirFS(ctx, dir), zipName); err != nil {
		return "", err
	}
	return target.Name, nil
}

// writeBuildInfo writes libtorch's build-version and build-hash files.
func (w *Wheel) writeBuildInfo(root string) error {
	commit, err := w.TorchCommit()
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(root, "build-version"), []byte(w.Version+"\n")); err != nil {
		return err
	}
	return files.Write(filepath.Join(root, "build-hash"), []byte(commit+"\n"))
}

// libtorchPlatform returns the platform that the libtorch libraries below root were built for.
func (w *Wheel) libtorchPlatform(ctx context.Context, root string) (*platform.Platform, error) {
	binaries, err := binary.ReadAll(ctx, root, nil)
	if err != nil {
		return nil, fmt.Errorf("%s has binaries that cannot be read: download or build it again\n%w", w.Name, err)
	}
	var target *platform.Platform
	for _, file := range binaries {
		if strings.HasPrefix(file.Name, "lib/libtorch") {
			target = platform.Find(file.Platform)
			break
		}
	}
	if target == nil || target.Libtorch == "" {
		var names []string
		for _, known := range platform.All {
			if known.Libtorch != "" {
				names = append(names, known.Name)
			}
		}
		return nil, fmt.Errorf("%s has no libtorch in torch/lib for any of %s: give a wheel for one of these platforms",
			w.Name, strings.Join(names, ", "))
	}
	return target, nil
}

// copyLibtorch copies the wheel's C++ files into root, in libtorch's layout.
func (w *Wheel) copyLibtorch(ctx context.Context, root string) error {
	fsys := ctxio.DirFS(ctx, w.Dir)
	names, err := files.List(fsys)
	if err != nil {
		return err
	}
	var entries []files.Entry
	for _, name := range names {
		to, included := libtorchPath(name)
		if included {
			entries = append(entries, files.Entry{Name: to, From: name})
		}
	}
	return files.CopyEntries(root, fsys, entries)
}

// libtorchPath returns the path in libtorch of a file in the wheel, and reports whether libtorch includes the file.
func libtorchPath(name string) (string, bool) {
	for _, dir := range libtorchDirs {
		if dir.from.MatchString(name) {
			to := dir.from.ReplaceAllLiteralString(name, dir.to)
			return to, !pythonOnly.MatchString(to)
		}
	}
	return "", false
}
