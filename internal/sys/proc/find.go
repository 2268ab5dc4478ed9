package proc

import (
	"fmt"
	"os/exec"
)

var installHints = map[string]string{
	"micromamba": "install it (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html), " +
		"or, unless you build wheels, pass --toolchain system to use the system toolchain",
	"git":    "install it (`apt install git`), or pass --source with a local directory",
	"cc":     "install a C compiler (`apt install gcc`)",
	"c++":    "install a C++ compiler (`apt install g++`)",
	"cmake":  "install CMake 3.19 or later (`apt install cmake`)",
	"ninja":  "install Ninja (`apt install ninja-build`)",
	"ccache": "install ccache 4.4 or later (`apt install ccache`)",
	"icx":    "install Intel's oneAPI, and source its setvars.sh",
	"icpx":   "install Intel's oneAPI, and source its setvars.sh",
	"nvcc":   "install the CUDA toolkit and put its bin directory on PATH",
}

// Find looks for a program on PATH. If the program is missing, the error says how to install it.
func Find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err == nil {
		return path, nil
	}
	if remedy, known := installHints[program]; known {
		return "", fmt.Errorf("%s is not on PATH: %s", program, remedy)
	}
	return "", fmt.Errorf("%s is not an executable program: check its path", program)
}
