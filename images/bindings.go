package images

// BindingBackends has pure Python packages with which bindings are built. Every Python imports them from this one.
var BindingBackends = Toolchain{
	Name: "binding-backends", Specs: []string{"python=3.10", "cython=*=py*h*_10*", "pybind11", "nanobind", "hatchling"},
}

// BindingBackendsPython is the version of Python in BindingBackends.
const BindingBackendsPython = "3.10"

// Node has Node-API's headers, which are the same for every platform, and npm.
var Node = Toolchain{Name: "node", Specs: []string{"nodejs=22"}}

// headerPlatforms maps conda's names of the platforms that have locks only for Python's headers and import libraries to
// the start of those locks' names.
var headerPlatforms = [][2]string{{"linux-aarch64", "arm64"}, {"win-64", "windows"}}

// Headers returns the lock with Python's headers for one of conda's platforms.
func (p Python) Headers(platform string) Toolchain {
	for _, names := range headerPlatforms {
		if names[0] == platform {
			return Toolchain{Name: names[1] + "-python" + p.Version, Platform: platform, Specs: p.Specs(), Bare: true}
		}
	}
	if platform == MacOSPlatform {
		return p.MacOS()
	}
	return p.Linux()
}
