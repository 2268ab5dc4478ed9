package wheel

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
)

// fixRPaths removes the build machine's directories from the library search path of one of the wheel's binaries.
func (r Repair) fixRPaths(ctx context.Context, w *Wheel, file binary.File) error {
	program := []string{filepath.Join(r.Tools, "patchelf")}
	args := patchelfArgs(file.RPaths)
	if file.Format == binary.MachO {
		// env finds the program on the PATH in r.Env, instead of on kiln's own PATH.
		program = []string{"/usr/bin/env", "install_name_tool"}
		args = installNameToolArgs(file.RPaths)
	}
	if len(args) == 0 {
		return nil
	}
	_, err := r.command(slices.Concat(program, args, []string{w.Path(file.Name)})...).Output(ctx)
	return err
}

// patchelfArgs returns the arguments that remove the absolute paths, or nil if there are none.
func patchelfArgs(rpaths []string) []string {
	relative := slices.DeleteFunc(slices.Clone(rpaths), path.IsAbs)
	switch len(relative) {
	case len(rpaths):
		return nil
	case 0:
		return []string{"--remove-rpath"}
	default:
		return []string{"--force-rpath", "--set-rpath", strings.Join(relative, ":")}
	}
}

// installNameToolArgs returns the arguments that remove the absolute paths and replace $ORIGIN with @loader_path. A
// setup.py that runs on Linux passes $ORIGIN even when the target is macOS.
func installNameToolArgs(rpaths []string) []string {
	var args []string
	for _, dir := range rpaths {
		fixed := strings.Replace(dir, "$ORIGIN", "@loader_path", 1)
		isDuplicate := fixed != dir && slices.Contains(rpaths, fixed)
		switch {
		case path.IsAbs(dir) || isDuplicate:
			args = append(args, "-delete_rpath", dir)
		case fixed != dir:
			args = append(args, "-rpath", dir, fixed)
		}
	}
	return args
}
