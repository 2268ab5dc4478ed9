package toolchain

import "path/filepath"

// builderPrograms is the subdirectory of images.BuilderGCC that is added to PATH. It contains only the compilers,
// because CMake could mistake the binary utilities in bin/ for the target's utilities.
const builderPrograms = "builder"

// addBuilderCompilers installs wrapper scripts under the names that projects use to find the builder's compilers.
func (p Packages) addBuilderCompilers() error {
	for _, name := range []string{"gcc", "g++", "cc", "c++"} {
		if err := p.addScript(filepath.Join(p.Prefix, builderPrograms, name), "builder-cc.sh"); err != nil {
			return err
		}
	}
	return nil
}
