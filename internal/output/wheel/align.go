package wheel

import (
	"context"

	"dagger/kiln/internal/output/binary"
)

// AlignStringTables mends the wheel's Mach-O files, which LLVM's strip and install_name_tool can leave misaligned. The
// build backend, kiln and delocate all run those tools, so this comes after the repair.
func (w *Wheel) AlignStringTables(ctx context.Context) error {
	binaries, err := binary.ReadAll(ctx, w.Dir, nil)
	if err != nil {
		return err
	}
	for _, file := range binaries {
		if file.Format != binary.MachO {
			continue
		}
		if err := binary.AlignStringTable(w.Path(file.Name)); err != nil {
			return err
		}
	}
	return nil
}
