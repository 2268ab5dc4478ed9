package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/sys/files"
)

// manylinuxScripts are the linker scripts that -lstdc++ and -lgcc_s find in place of the compiler's shared libraries.
var manylinuxScripts = map[string]string{
	"libstdc++.so": "GROUP ( libstdc++.so.6 libstdc++_nonshared.a )\n",
	"libgcc_s.so":  "GROUP ( libgcc_s.so.1 -lgcc )\n",
}

// WriteManylinuxRuntime fills dir with libraries and linker scripts. With -L dir, this GCC links binaries that run with
// the older libstdc++ and libgcc_s in old, which is an install of images.Manylinux. As in Red Hat's gcc-toolset, the
// symbols that the older libraries lack are linked statically.
func (t Tools) WriteManylinuxRuntime(ctx context.Context, dir string, old Packages) error {
	for name, script := range manylinuxScripts {
		if err := files.Write(filepath.Join(dir, name), []byte(script)); err != nil {
			return err
		}
	}
	for _, name := range []string{"libstdc++.so.6", "libgcc_s.so.1"} {
		if err := files.Symlink(filepath.Join(old.Prefix, "lib", name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	shared, err := binary.Exports(filepath.Join(dir, "libstdc++.so.6"))
	if err != nil {
		return err
	}
	return t.writeNonshared(ctx, dir, shared)
}

// ManylinuxGLIBCXX is the newest version of libstdc++ that manylinux_2_28 allows.
const ManylinuxGLIBCXX = "3.4.24"

// WriteOldRuntime is WriteManylinuxRuntime without the older libraries, for any processor. The static libraries come
// first in its scripts, so the compiler's own shared libraries supply only the symbols that have always been there.
func (t Tools) WriteOldRuntime(ctx context.Context, dir string) error {
	for name, static := range map[string]string{"libstdc++.so.6": nonsharedName, "libgcc_s.so.1": "-lgcc"} {
		// A symbolic link would put the cache's path into ccache's keys.
		script := fmt.Sprintf("GROUP ( %s \"%s\" )\n", static, filepath.Join(t.Runtime, name))
		linkName := strings.TrimSuffix(name, filepath.Ext(name))
		if err := files.Write(filepath.Join(dir, linkName), []byte(script)); err != nil {
			return err
		}
	}
	shared, err := binary.ExportsUpTo(filepath.Join(t.Runtime, "libstdc++.so.6"), ManylinuxGLIBCXX)
	if err != nil {
		return err
	}
	return t.writeNonshared(ctx, dir, shared)
}

const nonsharedName = "libstdc++_nonshared.a"

func (t Tools) writeNonshared(ctx context.Context, dir string, shared map[string]bool) error {
	static, err := t.output(ctx, t.CXX, "-print-file-name=libstdc++.a")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(static) {
		return fmt.Errorf("toolchain %s has no libstdc++.a: delete %s and run the command again",
			t.Lock.ID(), t.Prefix)
	}
	nonshared := filepath.Join(dir, nonsharedName)
	if _, err := t.Binutil(ctx, "objcopy", "--strip-debug", static, nonshared); err != nil {
		return err
	}
	if err := binary.MakeNonshared(nonshared, shared); err != nil {
		return err
	}
	_, err = t.Binutil(ctx, "ranlib", nonshared)
	return err
}
