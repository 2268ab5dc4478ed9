package toolchain

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"

	"dagger/kiln/internal/sys/proc"
)

// searchVariables lists the environment variables with which a system, or a cluster's module system, locates tools and
// libraries. Variables that hold compiler flags are deliberately not listed.
var searchVariables = []string{
	"PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH",
	"DEVELOPER_DIR", "SDKROOT", "ONEAPI_ROOT", "MKLROOT", "TBBROOT",
}

// useSystem finds the programs that no lock provides on PATH. The error names every missing program.
func (t *Tools) useSystem(s Spec) error {
	var missing []error
	find := func(program string) string {
		path, err := proc.Find(program)
		missing = append(missing, err)
		return path
	}
	cc, cxx := "cc", "c++"
	if s.SYCL {
		cc, cxx = "icx", "icpx"
	}
	t.CC = find(cmp.Or(s.Compilers["C"], cc))
	t.CXX = find(cmp.Or(s.Compilers["CXX"], cxx))
	if t.Lock == nil {
		t.CMake = find("cmake")
		t.Ninja = find("ninja")
		t.Ccache = find("ccache")
	}
	if s.CUDA {
		t.useNVCC(find(cmp.Or(s.Compilers["CUDA"], "nvcc")))
	}
	for _, name := range searchVariables {
		value := os.Getenv(name)
		if value != "" {
			t.SearchEnv = append(t.SearchEnv, name+"="+value)
		}
	}
	return errors.Join(missing...)
}

var versionLine = regexp.MustCompile(`(?m)^.*\d+\.\d+.*$`)

// Versions maps each tool to the version line of its --version output.
func (t Tools) Versions(ctx context.Context) (map[string]string, error) {
	versions := map[string]string{}
	programs := map[string]string{
		"cc": t.CC, "c++": t.CXX, "nvcc": t.NVCC, "hipcxx": t.HIPCXX, "cmake": t.CMake, "ninja": t.Ninja,
	}
	for name, path := range programs {
		if path == "" {
			continue
		}
		out, err := t.output(ctx, path, "--version")
		if err != nil {
			return nil, err
		}
		versions[name] = versionLine.FindString(out)
	}
	if t.HIPVersion != "" {
		versions["hip"] = t.HIPVersion
	}
	return versions, nil
}
