package platform

// DarwinAMD64 is macOS on Intel's processors.
var DarwinAMD64 = &Platform{
	Name:       "darwin/amd64",
	OS:         darwin,
	AppleArchs: []string{"x86_64"},
	// Every Intel Mac that runs macOS 11 has SSE4.2, and so has Rosetta. No Mac has the later levels.
	CPULevels:      []CPULevel{x86Baseline.with("baseline", "", sse42), x86AVX, x86AVX2, x86AVX512, x86AVX512VNNI},
	DefaultCPU:     "avx2",
	CPUOptions:     switchesOnly,
	BaselinePlugin: "-x64.so",
	Variants:       x86Variants,
	Backends:       DarwinArm64.Backends,
	RustTarget:     "x86_64-apple-darwin",
	CondaPython:    "osx-arm64",
	NodeCPUs:       []string{"x64"},
	WheelTag:       WheelTag{System: TagMacOS, Processor: "x86_64"},
}
