package cmakebuild

import (
	"context"
	"path/filepath"
	"regexp"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/tree"
)

var hasDebugInfo = regexp.MustCompile(`(?i)^(Debug|RelWithDebInfo)$`)

// collectDebugInfo writes a dSYM bundle beside each program and shared library of the part. A Mach-O linker leaves the
// debug information in the object files, which are about to be removed.
func (b *compilation) collectDebugInfo(ctx context.Context, project *cmake.Project) error {
	isMachO := b.Settings.Platform().OS.Format == binary.MachO
	isWanted := b.Settings.SplitsDebugInfo() || hasDebugInfo.MatchString(project.Value("CMAKE_BUILD_TYPE"))
	if !isMachO || !isWanted {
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
		if err := b.Tools.WriteDSYM(ctx, filepath.Join(out, file.Name), b.Env.Work); err != nil {
			return err
		}
	}
	return nil
}
