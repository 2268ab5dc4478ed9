package spec

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/containerd/platforms"

	"dagger/kiln/images"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
	"dagger/kiln/internal/target/toolchain"
)

// ResolveTarget resolves ToolchainOptions and TargetOptions, and chooses the toolchain.
func (r *Resolver) ResolveTarget() {
	givenPlatform := r.PlatformName
	r.ResolvePlatform()
	r.ResolveSDK()
	r.resolveCPU(givenPlatform)
	r.resolveBackends()

	needsShared := slices.ContainsFunc(r.EnabledBackends(), func(b *backend.Backend) bool { return b.NeedsShared })
	r.Shared = r.Shared || r.Plugins() || needsShared
	// The lock of Intel's compiler has no OpenMP runtime.
	lockLacksOpenMP := r.Has(backend.SYCL) && !r.UsesSystemToolchain()
	r.OpenMP = !r.NoOpenMP && r.Platform().OS.HasOpenMP && !lockLacksOpenMP

	r.chooseTools()
	r.resolveGPU()
	r.Problems.CheckAbsolute("--rocm-path", r.ROCmPath)
}

func (r *Resolver) chooseTools() {
	r.Tools = toolchain.Spec{
		Name:         toolchain.System,
		MacOSVersion: r.MacOSVersion,
		MacOSArchs:   toolchain.MacOSArchs(r.Platform()),
		CUDA:         r.Has(backend.CUDA),
		ROCm:         r.Has(backend.ROCm),
		SYCL:         r.Has(backend.SYCL),
		ROCmPath:     r.ROCmPath,
	}
	if r.UsesSystemToolchain() {
		return
	}
	r.Tools.Name = r.pair.Compilers
	if r.Has(backend.ROCm) {
		r.Tools.Name = images.BuildTools.Name
	}
	r.Tools.Addons = r.pair.Addons(r.EnabledBackends(), r.BLASVendor, r.AppleSDK)
}

// ResolvePlatform resolves --platform and --toolchain. It returns the locked toolchain for the platform.
func (r *Resolver) ResolvePlatform() toolchain.Pair {
	r.Toolchain = cmp.Or(r.Toolchain, Locked)
	r.Problems.CheckOneOf("--toolchain", r.Toolchain, []string{Locked, System})

	r.PlatformName = cmp.Or(r.PlatformName, r.Host.Platform)
	parsed, err := platforms.Parse(r.PlatformName)
	if err == nil && strings.Contains(r.PlatformName, "/") {
		r.PlatformName = parsed.OS + "/" + parsed.Architecture
	}
	isKnown := r.Problems.CheckOneOf("--platform", r.PlatformName, platform.Names())
	if !isKnown {
		r.PlatformName = platform.Default.Name
	}

	r.resolveLibc()
	r.pair, err = toolchain.Lookup(r.Host.Platform, r.Platform())
	switch {
	case !isKnown:
	case !r.UsesSystemToolchain():
		r.Problems.Add("--toolchain", err)
	case r.PlatformName != r.Host.Platform:
		r.Problems.Addf("--platform", "--toolchain system builds for this machine, which is %s: drop one of the two",
			r.Host.Platform)
	}
	if err != nil {
		// The remaining checks go on as if the build ran under Dagger.
		r.pair, _ = toolchain.Lookup(platform.Default.Name, r.Platform())
	}
	return r.pair
}

var systemVersion = regexp.MustCompile(`^[1-9]\d(\.(0|[1-9]\d?)){0,2}$`)

// ResolveSDK resolves --macos-version and --macos-sdk. It reports whether the version is valid.
func (r *Resolver) ResolveSDK() bool {
	sdk := r.Platform().OS.SDK
	if sdk == nil {
		macOS := Feature{Name: "macOS", Flags: "--platform " + platform.DarwinArm64.Name}
		r.Problems.CheckUnused(macOS, "--macos-version", r.MacOSVersion != "")
		r.Problems.CheckUnused(macOS, "--macos-sdk", r.MacOSSDK != "")
		r.MacOSVersion = ""
		return true
	}

	r.MacOSVersion = cmp.Or(r.MacOSVersion, sdk.DefaultVersion)
	isValid := systemVersion.MatchString(r.MacOSVersion) && !binary.Older(r.MacOSVersion, sdk.FirstVersion)
	if !isValid {
		r.Problems.Addf("--macos-version", "unsupported macOS version %q for %s: give %s or a later one, such as 14.0",
			r.MacOSVersion, path.Base(r.PlatformName), sdk.FirstVersion)
		r.MacOSVersion = sdk.DefaultVersion
	}
	if !strings.Contains(r.MacOSVersion, ".") {
		r.MacOSVersion += ".0"
	}

	r.AppleSDK = r.MacOSSDK != "" || r.UsesSystemToolchain()
	has := r.Contains(r.MacOSSDK)
	switch {
	case r.MacOSSDK == "":
	case r.UsesSystemToolchain():
		r.Problems.Addf("--macos-sdk", "--toolchain system uses Xcode's own SDK, or the SDK that SDKROOT names: "+
			"drop one of the two")
	case !has("SDKSettings.json") || !has("usr/include"):
		r.Problems.Addf("--macos-sdk", "not a macOS SDK, as it lacks SDKSettings.json or usr/include: "+
			"give a copy of the directory that `xcrun --show-sdk-path` names on a Mac")
	}
	return isValid
}
