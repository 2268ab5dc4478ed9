package images

import "strings"

// Python is one interpreter that wheels are built for.
type Python struct {
	// Version is the value of --python. The suffix t means free-threaded.
	Version string
	// NumPy is the version that PyTorch is compiled against. The result works with every NumPy 2.x.
	NumPy string
}

// Pythons lists the values of --python.
var Pythons = []Python{
	{"3.10", "2.0.2"}, {"3.11", "2.0.2"}, {"3.12", "2.0.2"},
	{"3.13", "2.1.0"}, {"3.13t", "2.2"},
	{"3.14", "2.3"}, {"3.14t", "2.3"},
}

// FindPython returns the Python with the given version, and whether it exists.
func FindPython(version string) (Python, bool) {
	for _, python := range Pythons {
		if python.Version == version {
			return python, true
		}
	}
	return Python{}, false
}

// ABI is the interpreter's tag in a wheel's name, such as cp313t.
func (p Python) ABI() string { return "cp" + strings.Replace(p.Version, ".", "", 1) }

// IsFreeThreaded reports whether the interpreter runs without the GIL.
func (p Python) IsFreeThreaded() bool { return strings.HasSuffix(p.Version, "t") }

// Specs returns the conda specs of the interpreter.
func (p Python) Specs() []string {
	version := strings.TrimSuffix(p.Version, "t")
	return []string{"python=" + version, "python_abi=" + version + "=*_" + p.ABI()}
}

// BuildSpecs returns Specs and every package that a wheel build imports, because the builds are not isolated.
func (p Python) BuildSpecs() []string {
	return append(p.Specs(),
		"numpy="+p.NumPy, "libblas=*=*openblas", "pip", "python-build", "wheel", "setuptools<82", "setuptools-scm",
		"scikit-build-core>=1", "pyyaml", "typing_extensions", "requests", "six")
}

// Linux returns the toolchain that builds wheels on Linux.
func (p Python) Linux() Toolchain {
	return Toolchain{Name: "python" + p.Version, Specs: p.BuildSpecs()}
}

// MacOS returns a toolchain with only the interpreter. The interpreter runs on a Mac, and provides the Python headers
// for a cross build.
func (p Python) MacOS() Toolchain {
	return Toolchain{Name: "macos-python" + p.Version, Platform: MacOSPlatform, Specs: p.Specs()}
}

func pythonToolchains() (all []Toolchain) {
	for _, python := range Pythons {
		all = append(all, python.Linux(), python.MacOS())
		for _, names := range headerPlatforms {
			all = append(all, python.Headers(names[0]))
		}
	}
	return all
}
