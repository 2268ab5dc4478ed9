package wheel

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/proc"
)

// Repair makes a built wheel portable to other machines, with auditwheel for Linux or delocate for macOS.
type Repair struct {
	// Tools is the directory that contains auditwheel, patchelf and delocate.
	Tools string
	// Env is the tools' environment. It must let the tools find the libraries to bundle and, for macOS, Xcode's
	// command-line tools or replacements for them.
	Env []string
	// MacOSVersion is the minimum macOS version. It is empty for Linux.
	MacOSVersion string
	// ABI is the tag of the Python that the wheel was built for, such as cp313t.
	ABI string
	// Excluded has patterns for the libraries that auditwheel must not bundle, because another package provides them.
	Excluded []string
}

// Command returns the command that bundles the libraries which the wheel at archive needs, and writes the resulting
// wheel into dir.
func (r Repair) Command(archive, dir string) proc.Command {
	if r.MacOSVersion != "" {
		delocate := filepath.Join(r.Tools, "delocate-wheel")
		return r.command(delocate, "--require-archs", "arm64", "--wheel-dir", dir, archive)
	}
	// The instruction set check would reject AVX-512 kernels, which intentionally need more than baseline x86-64.
	args := []string{filepath.Join(r.Tools, "auditwheel"), "repair", "--disable-isa-ext-check", "--wheel-dir", dir}
	for _, pattern := range r.Excluded {
		args = append(args, "--exclude", pattern)
	}
	return r.command(append(args, archive)...)
}

func (r Repair) command(args ...string) proc.Command { return proc.Command{Args: args, Env: r.Env} }

// Run repairs w, and returns the repaired wheel, which it unpacks below scratch.
func (r Repair) Run(ctx context.Context, w *Wheel, scratch string, log io.Writer) (*Wheel, error) {
	binaries, err := binary.ReadAll(ctx, w.Dir, nil)
	if err != nil {
		return nil, err
	}
	r.retag(w, binaries)
	for _, file := range binaries {
		if err := r.fixRPaths(ctx, w, file); err != nil {
			return nil, err
		}
	}
	tagged, err := w.Pack(ctx, filepath.Join(scratch, "tagged"))
	if err != nil {
		return nil, err
	}
	repairedDir := filepath.Join(scratch, "repaired")
	command := r.Command(tagged, repairedDir)
	output, err := command.Stream(ctx, log)
	if err != nil {
		tool := filepath.Base(command.Args[0])
		return nil, fmt.Errorf("%s could not repair %s (%w): %s", tool, w.Name, err, lastLine(output))
	}
	repaired, err := Only(repairedDir)
	if err != nil {
		return nil, err
	}
	return Unpack(ctx, repaired, filepath.Join(scratch, "final"))
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

// retag corrects the tags that a build backend only guesses. A backend takes the platform from the build machine, and
// claims the stable ABI even for a module that only one Python version can import.
func (r Repair) retag(w *Wheel, binaries []binary.File) {
	if r.MacOSVersion != "" {
		w.Platforms = []string{MacOSTag(r.MacOSVersion)}
	} else {
		w.Platforms = []string{"linux_x86_64"}
	}
	needsOnePython := func(file binary.File) bool { return moduleSuffix.MatchString(file.Name) }
	usesStableABI := slices.Contains(w.ABIs, "abi3") && !slices.ContainsFunc(binaries, needsOnePython)
	if !usesStableABI {
		w.tagFor(r.ABI)
	}
}
