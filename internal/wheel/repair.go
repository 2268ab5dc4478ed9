package wheel

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/proc"
)

// Repair makes a built wheel one that runs on other machines.
type Repair struct {
	// Tools is the directory of auditwheel, patchelf and delocate.
	Tools string
	// Env must let them find the libraries to bundle and, for macOS, Xcode's tools or their like.
	Env []string
	// MacOSVersion is empty for Linux. ABI is the Python that the wheel was built for, such as cp313t.
	MacOSVersion, ABI string
	// Excluded are patterns for the libraries that something else brings, on Linux.
	Excluded []string
}

// Command bundles what the wheel at archive loads, and writes the result into a directory.
func (r Repair) Command(archive, dir string) proc.Command {
	if r.MacOSVersion != "" {
		return r.command(filepath.Join(r.Tools, "delocate-wheel"), "--require-archs", "arm64", "--wheel-dir", dir, archive)
	}
	// A kernel for AVX-512 is meant to need more than the oldest x86-64.
	args := []string{filepath.Join(r.Tools, "auditwheel"), "repair", "--disable-isa-ext-check", "--wheel-dir", dir}
	for _, pattern := range r.Excluded {
		args = append(args, "--exclude", pattern)
	}
	return r.command(append(args, archive)...)
}

func (r Repair) command(args ...string) proc.Command { return proc.Command{Args: args, Env: r.Env} }

// Run returns the repaired wheel, unpacked below scratch.
func (r Repair) Run(ctx context.Context, w *Wheel, scratch string, log io.Writer) (*Wheel, error) {
	binaries, err := binary.ReadAll(ctx, w.Dir, nil)
	if err != nil {
		return nil, err
	}
	r.retag(w, binaries)
	for _, file := range binaries {
		if command, needed := r.searchPathCommand(w.Path(file.Name), file); needed {
			if _, err := command.Output(ctx); err != nil {
				return nil, err
			}
		}
	}
	archive, err := w.Pack(ctx, filepath.Join(scratch, "tagged"))
	if err != nil {
		return nil, err
	}
	command := r.Command(archive, filepath.Join(scratch, "repaired"))
	if out, err := command.Stream(ctx, log); err != nil {
		out = strings.TrimSpace(out)
		return nil, fmt.Errorf("%s could not repair %s (%w): %s", filepath.Base(command.Args[0]), w.Name, err, out[strings.LastIndex(out, "\n")+1:])
	}
	if archive, err = Only(filepath.Join(scratch, "repaired")); err != nil {
		return nil, err
	}
	return Unpack(ctx, archive, filepath.Join(scratch, "final"))
}

// retag corrects what a build backend only guesses. It takes the platform from the builder, and claims the stable
// ABI even for a module that one Python alone can import.
func (r Repair) retag(w *Wheel, binaries []binary.File) {
	if w.Platforms = []string{"linux_x86_64"}; r.MacOSVersion != "" {
		w.Platforms = []string{MacOSTag(r.MacOSVersion)}
	}
	if !slices.Contains(w.ABIs, "abi3") || slices.ContainsFunc(binaries, func(file binary.File) bool { return moduleSuffix.MatchString(file.Name) }) {
		w.Pythons, w.ABIs = []string{strings.TrimSuffix(r.ABI, "t")}, []string{r.ABI}
	}
}

// searchPathCommand drops the builder's directories from a binary's search path. For macOS it also respells $ORIGIN,
// which a setup.py that runs on Linux passes whatever the target is.
func (r Repair) searchPathCommand(file string, read binary.File) (command proc.Command, needed bool) {
	if read.Format != binary.MachO {
		kept := slices.DeleteFunc(slices.Clone(read.RPaths), path.IsAbs)
		args := []string{"--force-rpath", "--set-rpath", strings.Join(kept, ":")}
		if len(kept) == 0 {
			args = []string{"--remove-rpath"}
		}
		return r.command(slices.Concat([]string{filepath.Join(r.Tools, "patchelf")}, args, []string{file})...), len(kept) < len(read.RPaths)
	}
	var args []string
	for _, dir := range read.RPaths {
		respelled := strings.Replace(dir, "$ORIGIN", "@loader_path", 1)
		if path.IsAbs(dir) || respelled != dir && slices.Contains(read.RPaths, respelled) {
			args = append(args, "-delete_rpath", dir)
		} else if respelled != dir {
			args = append(args, "-rpath", dir, respelled)
		}
	}
	// env looks the program up on the PATH of Env.
	return r.command(slices.Concat([]string{"/usr/bin/env", "install_name_tool"}, args, []string{file})...), len(args) > 0
}
