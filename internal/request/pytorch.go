package request

import (
	"cmp"
	"regexp"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
)

var packageName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$`)

func (r *Request) readPyTorch(o Options, p *Problems) {
	w := r.Wheels
	w.PackageName = strings.ReplaceAll(cmp.Or(o.PackageName, "torch"), "-", "_")
	if !packageName.MatchString(w.PackageName) {
		p.Addf("--package-name", "%q is not a package's name: use letters and digits, with - _ or . between them", o.PackageName)
	}
	r.readPyTorchVersion(o, p)
	if w.Commit = strings.ToLower(o.Commit); w.Commit != "" && (!source.IsCommit(w.Commit) || r.Sources[0].Repo != "") {
		p.Addf("--commit", "it records which commit a --source directory is: give all 40 digits beside --source, or use --ref to fetch one")
	}

	o.MacOSVersion = cmp.Or(o.MacOSVersion, map[string]string{target.MacOS: target.FirstMacOS}[r.Platform])
	r.readMacOS(o, p)
	r.Toolchain.MacOSVersion = r.MacOSVersion
	if major, minor, _ := strings.Cut(r.MacOSVersion, "."); minor != "" && minor != "0" && r.MacOSVersion == o.MacOSVersion {
		p.Addf("--macos-version", "pip knows only whole versions of macOS, so it would install no wheel for %s: give %s.0, or the next", r.MacOSVersion, major)
	}
	switch {
	case r.Platform == target.LinuxArm64:
		p.Addf("--platform", "PyTorch is built for %s and %s: choose one of those", target.LinuxAMD64, target.MacOS)
	case o.system():
	case r.Platform == target.LinuxAMD64:
		r.Toolchain.Name, r.Toolchain.Addons = images.WheelGCC.Name, []string{images.WheelBLAS.Name}
	default:
		r.Toolchain.Name = images.Clang.Name
		r.Notices = append(r.Notices, "this is a cross build, which is experimental and has no MPS: for the GPU, build on a Mac with --toolchain system")
		if !r.AppleSDK {
			r.Notices = append(r.Notices, "without --macos-sdk it also has no Accelerate, and so no torch.linalg, and no torch.distributed.rpc")
		}
	}
}

func (r *Request) readPyTorchVersion(o Options, p *Problems) {
	if o.BuildNumber < 0 {
		p.Addf("--build-number", "%d is negative: give 1 for a release's first build", o.BuildNumber)
	}
	flag, number := "--version", o.BuildNumber
	version := r.readVersionedSource(recipe.PyTorch, o, cmp.Or(o.Version, o.PackageVersion), p)
	if o.PackageVersion != "" {
		flag, version, number = "--package-version", o.PackageVersion, 1
	}
	if version == "" {
		r.Wheels.BuildNumber = number
		return
	}
	var err error
	r.Wheels.Version, err = recipe.PostRelease(version, number)
	p.Add(flag, err)
}

func (r *Request) readGivenWheel(o Options, has func(string) bool, p *Problems) {
	r.Wheels.Pythons, r.Toolchain = []string{}, toolchain.Spec{Name: toolchain.None}
	if !has(stage.WheelFile) {
		p.Addf("--wheel", "there is no such file: check its path")
	}
	given := o.Sources[recipe.PyTorch.Name]
	if given.Dir != nil || o.Sources[stage.MacOSSDK].Dir != nil || len(o.Pythons) > 0 || o.BuildNumber != 0 ||
		cmp.Or(given.Repo, given.Ref, o.Version, o.PackageVersion, o.Commit, o.Platform, o.MacOSVersion, o.CFlags, o.CXXFlags, o.CMakeArgs) != "" {
		p.Addf("--wheel", "nothing is compiled, and the version, commit and platform come from the wheel: drop the other flags, or drop --wheel")
	}
}
