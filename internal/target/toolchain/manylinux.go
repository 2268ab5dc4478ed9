package toolchain

import (
	"context"
	"fmt"
	"path/filepath"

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
	static, err := t.output(ctx, t.CXX, "-print-file-name=libstdc++.a")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(static) {
		return fmt.Errorf("toolchain %s has no libstdc++.a: delete %s and run the command again",
			t.Lock.ID(), t.Prefix)
	}
	nonshared := filepath.Join(dir, "libstdc++_nonshared.a")
	if _, err := t.Binutil(ctx, "objcopy", "--strip-debug", static, nonshared); err != nil {
		return err
	}
	if err := binary.MakeNonshared(nonshared, shared); err != nil {
		return err
	}
	_, err = t.Binutil(ctx, "ranlib", nonshared)
	return err
}
