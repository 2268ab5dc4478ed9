package python

import (
	_ "embed"
	"strings"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// hook is the Python module that applies Retarget's variables when the interpreter starts.
//
//go:embed kiln_target.py
var hook []byte

// Target describes the compilers and the system that extension modules are built for.
type Target struct {
	CC, CXX, Headers string
	// MacOSVersion is empty for Linux.
	MacOSVersion string
}

// Retarget overrides the sysconfig variables that build backends read. conda-forge's values name conda-forge's build
// directories and an x86-64 CPU, and in a cross build they describe the wrong system.
func (e Env) Retarget(t Target) error {
	variables := map[string]string{
		"CC":            t.CC,
		"CXX":           t.CXX,
		"CFLAGS":        "-O2 -DNDEBUG",
		"LDFLAGS":       "",
		"INCLUDEPY":     t.Headers,
		"CONFINCLUDEPY": t.Headers,
	}
	system := platform.LinuxAMD64.PythonSystem
	linkFlags := " -shared"
	if t.MacOSVersion != "" {
		system = platform.DarwinArm64.PythonSystem
		linkFlags = " -bundle -undefined dynamic_lookup -Wl,-headerpad_max_install_names"
		variables["MACOSX_DEPLOYMENT_TARGET"] = t.MacOSVersion
	}
	variables["SOABI"] = "cpython-" + strings.TrimPrefix(e.Python.ABI(), "cp") + "-" + system
	variables["EXT_SUFFIX"] = "." + variables["SOABI"] + ".so"
	variables["LDSHARED"] = t.CC + linkFlags
	variables["LDCXXSHARED"] = t.CXX + linkFlags
	if err := files.WriteJSON(e.site(e.Dir, "kiln_target.json"), variables); err != nil {
		return err
	}
	if err := files.Write(e.site(e.Dir, "kiln_target.py"), hook); err != nil {
		return err
	}
	return files.Write(e.site(e.Dir, "kiln_target.pth"), []byte("import kiln_target\n"))
}
