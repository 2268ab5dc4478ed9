package stage

import (
	"context"
	"path/filepath"

	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
)

// bundles lists what the tree takes from the toolchain, so that it runs on a machine that has none.
// CUDA's libraries come first, since they need GCC's in turn.
func (a *Assemble) bundles(ctx context.Context, tools toolchain.Tools) []tree.Bundle {
	var bundles []tree.Bundle
	if a.Request.CUDARuntime == target.RuntimeBundle {
		root := tools.CUDARoot()
		bundles = append(bundles, tree.Bundle{
			Name: "cuda", Holds: tree.IsCUDARuntime,
			// conda-forge's and NVIDIA's layout, then Debian's.
			Dirs:     []string{filepath.Join(root, tree.CUDALibraries(a.Request.Platform)), filepath.Join(root, "lib", "x86_64-linux-gnu")},
			Licences: []string{filepath.Join(root, "LICENSE"), filepath.Join(root, "EULA.txt")},
		})
	}
	if len(a.Request.Programs) > 0 && tools.Runtime != "" {
		bundles = append(bundles, tree.Bundle{
			Name: "gcc", Holds: tree.IsGCCRuntime,
			Dirs:     []string{tools.Runtime},
			Licences: []string{filepath.Join(tools.Prefix, "share", "licenses", "gcc-libs", "RUNTIME.LIBRARY.EXCEPTION")},
			// They come with debug information of ten times their own size.
			Shrink: func(path string) error {
				_, err := tools.Binutil(ctx, "strip", "--strip-unneeded", path)
				return err
			},
		})
	}
	return bundles
}
