package platform

import (
	"regexp"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
)

var windows = &OS{
	Name:          "Windows",
	NodeName:      "win32",
	Format:        binary.PE,
	ABI:           ABIWindows,
	FixedMinimum:  images.WindowsVersion,
	CXXLibrary:    ownCXXLibrary,
	OwnCXXLibrary: true,
	HasMSVC:       true,
	// msvcrt.dll is not listed: it has another heap and other files than the UCRT.
	SystemLibraries: regexp.MustCompile(`(?i)^(api-ms-win-[\w-]+|ucrtbase|kernel32|ntdll|user32|gdi32|advapi32|` +
		`shell32|shlwapi|ole32|oleaut32|ws2_32|mswsock|iphlpapi|winhttp|bcrypt|crypt32|secur32|psapi|dbghelp|pdh|` +
		`powrprof|userenv|version|winmm|dxgi)\.dll$`),
	SharedLibrary: func(name string) string { return name + ".dll" },
	// Windows looks for a DLL beside the program.
	SharedDir: "bin",
	// MSVC needs this name, and MinGW's linkers accept it for -lNAME.
	ImportLibrary:    func(name string) string { return name + ".lib" },
	ProgramSuffix:    ".exe",
	PlainFiles:       true,
	ExportsAreMarked: true,
	ExportOnly: func(_ string, symbols []string, listPath string) (string, []string) {
		return "EXPORTS\n" + strings.Join(symbols, "\n") + "\n", []string{listPath}
	},
	RunPath:        []string{},
	CMakeOptions:   []string{},
	ArchiveOptions: linux.ArchiveOptions,
}

// WindowsAMD64 is Windows on x86-64.
var WindowsAMD64 = &Platform{
	Name:           "windows/amd64",
	OS:             windows,
	CPULevels:      x86Levels,
	DefaultCPU:     "avx2",
	CPUOptions:     switchesOnly,
	BaselinePlugin: "-x64.dll",
	Variants:       x86Variants,
	RustTarget:     "x86_64-pc-windows-gnu",
	CondaPython:    "win-64",
	NodeCPUs:       []string{"x64"},
	WheelTag:       WheelTag{System: TagWindows, Processor: "amd64"},
	Backends:       []*backend.Backend{backend.RPC, backend.Vulkan},
	Refused: map[*backend.Backend]string{
		backend.CUDA: "nvcc compiles for Windows only on Windows, with MSVC",
		backend.ROCm: "AMD's HIP SDK runs only on Windows, with MSVC's headers",
	},
}
