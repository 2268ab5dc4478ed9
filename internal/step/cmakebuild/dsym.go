package cmakebuild

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/cmake"
	"dagger/kiln/internal/tree"
)

var hasDebugInfo = regexp.MustCompile(`(?i)^(Debug|RelWithDebInfo)$`)

// collectDebugInfo writes a dSYM bundle beside each program and shared library of the part. A Mach-O linker leaves the
// debug information in the object files, which are about to be removed.
func (b *compilation) collectDebugInfo(ctx context.Context, project *cmake.Project) error {
	isMachO := b.Settings.Platform().OS.Format == binary.MachO
	if !isMachO || b.Settings.Revision == 0 || !hasDebugInfo.MatchString(project.Value("CMAKE_BUILD_TYPE")) {
		return nil
	}
	out := tree.PartTree(b.part())
	binaries, err := binary.ReadAll(ctx, out, nil)
	if err != nil {
		return err
	}
	for _, file := range binaries {
		if file.Archive {
			continue
		}
		path := filepath.Join(out, file.Name)
		// dsymutil's own bundle would also have a file with the binary's absolute path.
		dwarf := filepath.Join(path+binary.DSYMContents, filepath.Base(path))
		if err := os.MkdirAll(filepath.Dir(dwarf), 0o755); err != nil {
			return err
		}
		if err := b.Tools.Dsymutil(ctx, "--flat", "--oso-prepend-path", b.Env.Work, "-o", dwarf, path); err != nil {
			return err
		}
	}
	return nil
}
