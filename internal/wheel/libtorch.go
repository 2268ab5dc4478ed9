package wheel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/archive"
	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/ctxio"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/platform"
)

const torchVersionFile = "torch/version.py"

var gitVersion = regexp.MustCompile(`(?m)^git_version(?:: \w+)? = ['"](.*)['"]`)

// SetTorchCommit records the commit, which PyTorch's build can read only from a .git directory.
func (w *Wheel) SetTorchCommit(commit string) error {
	text, err := os.ReadFile(w.Path(torchVersionFile))
	if err != nil {
		return err
	}
	return files.Write(w.Path(torchVersionFile), gitVersion.ReplaceAllLiteral(text, []byte("git_version = '"+commit+"'")))
}

// TorchCommit is what a wheel of PyTorch says that it was built from.
func (w *Wheel) TorchCommit() (string, error) {
	text, _ := os.ReadFile(w.Path(torchVersionFile))
	match := gitVersion.FindSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("%s is not PyTorch, as it has no git_version in %s: give a wheel of torch", w.Name, torchVersionFile)
	}
	return string(match[1]), nil
}

var (
	// Where each directory of a wheel goes. The first that matches counts. Binaries find a .dylibs directory by a relative
	// path, so it keeps its place beside lib.
	libtorchDirs = []struct {
		from *regexp.Regexp
		to   string
	}{
		{regexp.MustCompile(`^torch/(lib/)?include/`), "include/"},
		{regexp.MustCompile(`^(torch/lib|[^/]+\.libs)/`), "lib/"},
		{regexp.MustCompile(`^torch/bin/`), "bin/"},
		{regexp.MustCompile(`^torch/share/cmake/`), "share/cmake/"},
		{regexp.MustCompile(`^torch/\.dylibs/`), ".dylibs/"},
		{regexp.MustCompile(`^[^/]+\.dist-info/licenses/`), "share/licenses/"},
	}
	forPython = regexp.MustCompile(`^lib/(libtorch_python|libnnapi_backend|.*\.cpython-|.*\.pyc?$)`)
)

// WriteLibtorch writes the C++ half of a wheel of PyTorch into a directory, as a zip under its version and again under
// "latest". It returns the platform.
func (w *Wheel) WriteLibtorch(ctx context.Context, dir, scratch string) (platformName string, err error) {
	commit, err := w.TorchCommit()
	if err != nil {
		return "", err
	}
	root := filepath.Join(scratch, "libtorch")
	if err := errors.Join(
		files.Write(filepath.Join(root, "build-version"), []byte(w.Version+"\n")),
		files.Write(filepath.Join(root, "build-hash"), []byte(commit+"\n")),
		w.copyLibtorch(ctx, root),
	); err != nil {
		return "", err
	}
	binaries, err := binary.ReadAll(ctx, root, nil)
	if err != nil {
		return "", fmt.Errorf("%s has binaries that cannot be read: download or build it again\n%w", w.Name, err)
	}
	i := slices.IndexFunc(binaries, func(file binary.File) bool { return strings.HasPrefix(file.Name, "lib/libtorch") })
	if i < 0 || platform.Find(binaries[i].Platform) == nil {
		return "", fmt.Errorf("%s has no libtorch in torch/lib for any of %s: give a wheel for one of those", w.Name, strings.Join(platform.Names(), ", "))
	}
	for _, name := range []string{"include", "share/cmake"} {
		if !files.Exists(os.DirFS(root), name) {
			return "", fmt.Errorf("%s has no torch/%s, without which nothing can be built on libtorch: give a whole wheel", w.Name, name)
		}
	}
	names, err := files.List(os.DirFS(scratch))
	if err != nil {
		return "", err
	}
	prefix := "libtorch-" + platform.Find(binaries[i].Platform).Libtorch + "-"
	zipName := prefix + w.Version + ".zip"
	names = append([]string{"libtorch/bin/"}, names...)
	if err := archive.WriteZip(filepath.Join(dir, zipName), ctxio.DirFS(ctx, scratch), names); err != nil {
		return "", err
	}
	err = files.Copy(filepath.Join(dir, prefix+"latest.zip"), ctxio.DirFS(ctx, dir), zipName)
	return binaries[i].Platform, err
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
		if to, ok := libtorchPath(name); ok {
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
			return to, !forPython.MatchString(to)
		}
	}
	return "", false
}
