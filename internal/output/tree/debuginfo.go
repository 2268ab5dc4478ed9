package tree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"dagger/kiln/internal/output/binary"
)

// SplitDebugInfo strips each program and shared library of a tree, and keeps the debug information in binary.DebugDir.
// Each Mach-O binary must have its dSYM bundle beside it.
func SplitDebugInfo(ctx context.Context, out string, binutils Binutils) error {
	binaries, err := binary.ReadAll(ctx, out, nil)
	if err != nil {
		return err
	}
	for _, file := range binaries {
		if file.Archive {
			continue
		}
		split := splitByBuildID
		if file.Format == binary.MachO {
			split = moveDSYM
		}
		if err := split(ctx, out, file, binutils); err != nil {
			return fmt.Errorf("splitting the debug information of %s: %w", file.Name, err)
		}
	}
	return nil
}

func splitByBuildID(ctx context.Context, out string, file binary.File, binutils Binutils) error {
	linked := filepath.Join(out, file.Name)
	id, err := binary.BuildID(linked, file.Format)
	if err != nil {
		return err
	}
	debug := filepath.Join(out, binary.DebugDir, ".build-id", id[:2], id[2:]+".debug")
	if err := os.MkdirAll(filepath.Dir(debug), 0o755); err != nil {
		return err
	}
	if _, err := binutils(ctx, "objcopy", "--only-keep-debug", linked, debug); err != nil {
		return err
	}
	if err := os.Chmod(debug, 0o644); err != nil {
		return err
	}
	_, err = binutils(ctx, "strip", "--strip-unneeded", linked)
	return err
}

// moveDSYM relies on the UUID that the linker gives to every binary.
func moveDSYM(ctx context.Context, out string, file binary.File, binutils Binutils) error {
	linked, dir := filepath.Join(out, file.Name), filepath.Join(out, binary.DebugDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.Rename(linked+".dSYM", filepath.Join(dir, path.Base(file.Name)+".dSYM")); err != nil {
		return err
	}
	if _, err := binutils(ctx, "strip", "-S", "-x", linked); err != nil {
		return err
	}
	return binary.AlignStringTable(linked)
}
