package workspace

import (
	"context"
	"path/filepath"

	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

// Bundles lists the libraries that the tree takes from the toolchain, so that the tree runs on a machine without that
// toolchain. CUDA's libraries come first, because they need GCC's libraries in turn.
func (w Workspace) Bundles(ctx context.Context, target spec.Target, hasPrograms bool) []tree.Bundle {
	tools := w.Tools
	var bundles []tree.Bundle
	if target.CUDARuntime == backend.RuntimeBundle {
		root := tools.CUDARoot()
		bundles = append(bundles, tree.Bundle{
			Name:  "cuda",
			Holds: tree.IsCUDARuntime,
			Dirs: []string{
				filepath.Join(root, target.Platform().CUDALibraries), // conda-forge's and NVIDIA's layout
				filepath.Join(root, "lib", "x86_64-linux-gnu"),       // Debian's layout
			},
			Licences: []string{filepath.Join(root, "LICENSE"), filepath.Join(root, "EULA.txt")},
		})
	}
	if tools.Runtime != "" {
		// A process that loads a library has a C++ runtime of its own, but a slim image has no libgomp.
		holds := func(library string) bool { return library == "gomp" }
		if hasPrograms {
			holds = tree.IsGCCRuntime
		}
		bundles = append(bundles, tree.Bundle{
			Name:     "gcc",
			Holds:    holds,
			Dirs:     []string{tools.Runtime},
			Licences: []string{filepath.Join(tools.Prefix, "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION")},
			// GCC's libraries come with debug information of ten times their own size.
			Shrink: func(path string) error {
				_, err := tools.Binutil(ctx, "strip", "--strip-unneeded", path)
				return err
			},
		})
	}
	return bundles
}
