package request

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/containerd/platforms"

	"dagger/kiln/images"
	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
)

func (r *Request) readTarget(o Options, p *Problems) {
	p.oneOf("--toolchain", cmp.Or(o.Toolchain, Locked), []string{Locked, System})
	r.readPlatform(o, p)
	r.readMacOS(o, p)
	r.readCPU(o, p)
	r.readBackends(o, p)
	// SYCL's kernels are finished when they are linked, which only Intel's compiler could do for a static library.
	r.Shared = o.Shared || r.Plugins() || r.Has(target.SYCL)
	// macOS has no OpenMP runtime, nor has the lock of Intel's compiler.
	r.OpenMP = !o.NoOpenMP && r.Platform != target.MacOS && (o.system() || !r.Has(target.SYCL))

	r.Toolchain = toolchain.Spec{
		Name: toolchain.System, MacOSVersion: r.MacOSVersion,
		CUDA: r.Has(target.CUDA), ROCm: r.Has(target.ROCm), SYCL: r.Has(target.SYCL), ROCmPath: o.ROCmPath,
	}
	if !o.system() {
		r.Toolchain.Name, r.Toolchain.Addons = lockFor(r.Target), r.Addons()
	}
	r.readGPU(o, p)
	p.absolute("--rocm-path", o.ROCmPath)
}

func (p *Problems) absolute(flag, path string) {
	if path != "" && !filepath.IsAbs(path) {
		p.Addf(flag, "%q is relative, and the build runs in a directory of its own: give the whole path", path)
	}
}

func (r *Request) readPlatform(o Options, p *Problems) {
	host := cmp.Or(o.Host, target.LinuxAMD64)
	r.Platform = cmp.Or(o.Platform, host)
	if platform, err := platforms.Parse(r.Platform); err == nil && strings.Contains(r.Platform, "/") {
		r.Platform = platform.OS + "/" + platform.Architecture
	}
	switch {
	case !p.oneOf("--platform", r.Platform, target.Platforms):
		r.Platform = target.LinuxAMD64
	case o.system() && r.Platform != host:
		p.Addf("--platform", "--toolchain system builds for this machine, which is %s: drop one of the two", host)
	case !o.system() && host != target.LinuxAMD64:
		p.Addf("--toolchain", "the locked toolchains run on %s, and this is %s: use --toolchain system, or `dagger call`", target.LinuxAMD64, host)
	}
}

var macOSVersion = regexp.MustCompile(`^[1-9]\d(\.(0|[1-9]\d?)){0,2}$`)

func (r *Request) readMacOS(o Options, p *Problems) {
	sdk := o.Sources[stage.MacOSSDK].Dir
	if r.Platform != target.MacOS {
		p.needs("--platform "+target.MacOS, "macOS", "--macos-version", o.MacOSVersion != "")
		p.needs("--platform "+target.MacOS, "macOS", "--macos-sdk", sdk != nil)
		return
	}
	r.MacOSVersion, r.AppleSDK = cmp.Or(o.MacOSVersion, target.DefaultMacOS), sdk != nil || o.system()
	if !macOSVersion.MatchString(r.MacOSVersion) || binary.Older(r.MacOSVersion, target.FirstMacOS) {
		p.Addf("--macos-version", "%q is no version of macOS for arm64: give %s or a later one, such as 14.0", r.MacOSVersion, target.FirstMacOS)
		r.MacOSVersion = target.DefaultMacOS
	} else if !strings.Contains(r.MacOSVersion, ".") {
		r.MacOSVersion += ".0"
	}
	switch {
	case sdk != nil && o.system():
		p.Addf("--macos-sdk", "--toolchain system uses Xcode's own SDK, or the one that SDKROOT names: drop one of the two")
	case sdk != nil && (!sdk("SDKSettings.json") || !sdk("usr/include")):
		p.Addf("--macos-sdk", "this is no SDK, as it lacks SDKSettings.json or usr/include: "+
			"give a copy of the directory that `xcrun --show-sdk-path` names on a Mac")
	}
	if o.OpenSSL && !o.system() {
		p.Addf("--openssl", "macOS has no OpenSSL of its own to link: drop it, or build on a Mac that has one, with --toolchain system")
	}
}

func (r *Request) readCPU(o Options, p *Problems) {
	r.CPU = cmp.Or(o.CPU, target.DefaultCPU[r.Platform])
	r.readCPUVariant(o, p)
	switch levels := target.CPULevels[r.Platform]; {
	case !slices.Contains(levels, r.CPU) && r.Platform != target.LinuxAMD64:
		p.Addf("--cpu", "%s has no level %q: choose from %s", r.Platform, r.CPU, strings.Join(levels, ", "))
	case !p.oneOf("--cpu", r.CPU, levels):
	case r.CPU == target.Native && !o.system() && r.Platform != target.LinuxAMD64:
		p.Addf("--cpu", "native is the builder's CPU, and this is a cross build: name a level, or build on the target with --toolchain system")
	}
}

// variantLevels lists, for each variant of a platform in Docker's spelling, the CPU levels that run on it.
// The first is the variant's own, and is empty if kiln has no such level.
var variantLevels = map[string][]string{
	"amd64/v1": {"baseline"}, "amd64/v2": {"", "baseline"}, "amd64/v3": {"avx2", "baseline"},
	"amd64/v4": {"avx512", "avx2", "baseline"}, "arm64/v8.0": {"baseline"}, "arm64/v8.1": {"", "baseline"},
}

// readCPUVariant holds the CPU level to a platform such as linux/amd64/v3.
func (r *Request) readCPUVariant(o Options, p *Problems) {
	parts := strings.Split(o.Platform, "/")
	levels := variantLevels[path.Base(r.Platform)+"/"+parts[len(parts)-1]]
	switch {
	case levels == nil || r.CPU == target.AllCPUs:
	case o.CPU == "" && levels[0] != "":
		r.CPU = levels[0]
	case o.CPU == "":
		p.Addf("--platform", "kiln has no CPU level for %s: add --cpu baseline, or --cpu all", o.Platform)
	case !slices.Contains(levels, o.CPU):
		p.Addf("--cpu", "%s needs more than a CPU of %s has: use --platform %s, or drop --cpu", o.CPU, o.Platform, r.Platform)
	}
}

// needs refuses a flag that is for something which another flag turns on.
func (p *Problems) needs(other, what, flag string, given bool) {
	if given {
		p.Addf(flag, "this is a build without %s: add %s, or drop %s", what, other, flag)
	}
}

// lockFor names the lock that has the compilers for a target. A CUDA toolchain takes the place of images.CPU.
func lockFor(t target.Target) string {
	switch {
	case t.Has(target.ROCm):
		return images.BuildTools.Name
	case t.Platform == target.LinuxArm64:
		return images.Arm64.Name
	case t.Platform == target.MacOS:
		return images.Clang.Name
	}
	return images.CPU.Name
}
