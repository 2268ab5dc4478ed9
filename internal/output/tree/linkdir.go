package tree

import (
	"os"
	"path/filepath"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// Dagger's -o adds a tree to the files of an earlier tree. For -lllama, a linker would then take an old libllama.so
// before the new libllama.a, and on Windows an old libllama.a before the new llama.lib. The pkg-config files therefore
// name manifest.LinkDir first, which has only the libraries of the kind that would lose.

// losesToOtherKind reports whether a linker prefers the other kind of library to a shared or a static one.
func losesToOtherKind(p *platform.Platform, shared bool) bool {
	return shared == (p.OS.ImportLibrary != nil)
}

// AddLinkDir fills manifest.LinkDir, once the libraries are final.
func AddLinkDir(out string, parts []Part) error {
	for _, part := range parts {
		p := platform.Find(part.Platform)
		for _, library := range part.Libraries {
			if !part.HasLinkDir || !losesToOtherKind(p, library.Shared) {
				continue
			}
			path := filepath.Join(out, manifest.LinkDir, library.File)
			var err error
			if p.OS.PlainFiles {
				err = files.Copy(path, os.DirFS(filepath.Join(out, "lib")), library.File)
			} else {
				err = files.Symlink("../"+library.File, path)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
