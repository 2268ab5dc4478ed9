package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"dagger/kiln/internal/files"
)

const rocshmemTests = "rocshmem_functional_tests"

// Where later versions install that program, and where earlier ones do.
var rocshmemTestDirs = []string{"share/rocshmem", "bin"}

// WriteROCSHMEMEnv adds rocshmem.env to a tree that holds rocSHMEM's install.
func WriteROCSHMEMEnv(out string) error {
	fsys := os.DirFS(out)
	for _, dir := range rocshmemTestDirs {
		if info, err := fs.Stat(fsys, path.Join(dir, rocshmemTests)); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
			return render(out, "rocshmem.env", "rocshmem.env.tmpl", dir)
		}
	}
	names, err := files.List(fsys)
	if err != nil {
		return err
	}
	return fmt.Errorf("rocSHMEM installed no program %s in %s: check --cmake-args for BUILD_FUNCTIONAL_TESTS. Besides headers, it installed:\n  %s",
		rocshmemTests, strings.Join(rocshmemTestDirs, " or "),
		strings.Join(slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "include/") }), "\n  "))
}
