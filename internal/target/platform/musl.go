package platform

import (
	"regexp"

	"dagger/kiln/images"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
)

var linuxMusl = &OS{
	Name:             "Linux with musl",
	NodeName:         "linux",
	Format:           binary.ELF,
	ABI:              ABIMusl,
	FixedMinimum:     images.Musl,
	CXXLibrary:       ownCXXLibrary,
	OwnCXXLibrary:    true,
	StaticPrograms:   true,
	SystemLibraries:  regexp.MustCompile(`^libc\.so$`),
	HasDlopen:        true,
	SymbolsInterpose: true,
	UsesAuditwheel:   true,
	SharedLibrary:    linux.SharedLibrary,
	SharedDir:        linux.SharedDir,
	ExportOnly:       linux.ExportOnly,
	RunPath:          []string{"$ORIGIN", "$ORIGIN/../lib"},
	CMakeOptions:     linux.CMakeOptions,
	InstallOptions:   linux.InstallOptions,
	ArchiveOptions:   linux.ArchiveOptions,
}

var refusedOnMusl = map[*backend.Backend]string{
	backend.CUDA: "NVIDIA's libraries need glibc",
	backend.ROCm: "AMD's libraries need glibc",
	backend.SYCL: "Intel's libraries need glibc",
}

// MuslAMD64 is Linux with musl on x86-64.
var MuslAMD64 = &Platform{
	Name:           "linux/amd64",
	OS:             linuxMusl,
	CPULevels:      x86Levels,
	DefaultCPU:     "avx2",
	CPUOptions:     switchesOnly,
	BaselinePlugin: "-x64.so",
	Variants:       x86Variants,
	WheelTag:       WheelTag{System: TagMusllinux, Processor: "x86_64"},
	RustTarget:     "x86_64-unknown-linux-musl",
	NodeCPUs:       []string{"x64"},
	Backends:       []*backend.Backend{backend.RPC},
	Refused:        refusedOnMusl,
}

// MuslArm64 is Linux with musl on 64-bit Arm.
var MuslArm64 = &Platform{
	Name:           "linux/arm64",
	OS:             linuxMusl,
	CPULevels:      armLevels,
	DefaultCPU:     "dotprod",
	CPUOptions:     marchOptions,
	BaselinePlugin: "-armv8.0_1.so",
	Variants:       armVariants,
	WheelTag:       WheelTag{System: TagMusllinux, Processor: "aarch64"},
	RustTarget:     "aarch64-unknown-linux-musl",
	NodeCPUs:       []string{"arm64"},
	Backends:       []*backend.Backend{backend.RPC},
	Refused:        refusedOnMusl,
}
