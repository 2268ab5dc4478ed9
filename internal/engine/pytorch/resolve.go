package pytorch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/toolchain"
)

func resolve(r *spec.Resolver, project *engine.Project, all engine.Catalog) {
	r.Revision = spec.WheelsRevision
	if r.Wheel != "" {
		resolveGivenWheel(r, project)
		return
	}
	pair := r.ResolvePlatform()
	r.ResolvePythons(r.Command == buildWheels)
	resolveName(r)
	resolveVersion(r, project, all)
	if commit := r.Wheels.Commit; commit != "" && (!source.IsCommit(commit) || r.Checkouts[0].Repo != "") {
		r.Problems.Addf("--commit", "it records which commit a --source directory is: "+
			"give all 40 digits beside --source, or use --ref to fetch a commit")
	}
	resolveMinimumVersion(r)
	chooseTools(r, pair)
	r.ResolveCMakeArgs()
	r.ResolveCompilerFlags()
	r.ResolveShard()
	r.ResolveCommits(func(name string) string { return name })
}

var packageName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$`)

func resolveName(r *spec.Resolver) {
	given := r.Wheels.PackageName
	r.Wheels.PackageName = strings.ReplaceAll(cmp.Or(given, "torch"), "-", "_")
	if !packageName.MatchString(r.Wheels.PackageName) {
		r.Problems.Addf("--package-name", "%q is not a package's name: "+
			"use letters and digits, with - _ or . between them", given)
	}
}

// resolveVersion leaves the final version in Wheels.Version, or only the build number if the source has the version.
func resolveVersion(r *spec.Resolver, project *engine.Project, all engine.Catalog) {
	flag, number := "--version", r.Wheels.BuildNumber
	if number < 0 {
		r.Problems.Addf("--build-number", "%d is negative: give 1 for a release's first build", number)
	}
	version := all.ResolveRelease(r, project, cmp.Or(r.Wheels.Version, r.PackageVersion))
	if r.PackageVersion != "" {
		flag, version, number = "--package-version", r.PackageVersion, 1
	}
	r.PackageVersion = ""
	if version == "" {
		return
	}
	final, err := engine.PostRelease(version, number)
	r.Problems.Add(flag, err)
	r.Wheels.Version = final
	r.Wheels.BuildNumber = 0
}

func resolveMinimumVersion(r *spec.Resolver) {
	if sdk := r.Platform().OS.SDK; sdk != nil {
		r.MacOSVersion = cmp.Or(r.MacOSVersion, sdk.FirstVersion)
	}
	isValid := r.ResolveSDK()
	if earlier, later := wheel.MacOSReleases(r.MacOSVersion); isValid && earlier != later {
		r.Problems.Addf("--macos-version", "pip knows only whole versions of macOS, "+
			"so it would install no wheel for %s: give %s or %s", r.MacOSVersion, earlier, later)
	}
}

func chooseTools(r *spec.Resolver, pair toolchain.Pair) {
	r.Tools = toolchain.Spec{Name: toolchain.System, MacOSVersion: r.MacOSVersion}
	if len(pair.Wheels) == 0 {
		r.Problems.Addf("--platform", "PyTorch is built for %s: choose one of those",
			spec.InWords(toolchain.WheelPlatforms()))
		return
	}
	if r.UsesSystemToolchain() {
		return
	}
	r.Tools.Name = pair.Wheels[0]
	r.Tools.Addons = slices.Clone(pair.Wheels[1:])
	if !pair.IsCross() {
		return
	}
	r.Notify("this is a cross build, which is experimental and has no MPS: " +
		"for the GPU, build on a Mac with --toolchain system")
	if !r.AppleSDK {
		r.Notify("without --macos-sdk it also has no Accelerate, and so no torch.linalg")
	}
}

func resolveGivenWheel(r *spec.Resolver, project *engine.Project) {
	if !r.Host.IsFile(r.Wheel) {
		r.Problems.Addf("--wheel", "there is no such file: check its path")
	}
	if r.Original != nil {
		// The manifest records the platform that was read from the wheel.
		r.PlatformName = ""
	}
	forCompiling := slices.Concat(
		spec.SourceOptions(project.Source("")), spec.LibtorchOptions, spec.TorchOptions, spec.CompilerOptions,
		spec.ShardOptions)
	isGiven := func(option spec.Option) bool { return option.Name != spec.WheelInput && option.IsSet(&r.Build) }
	if r.CMakeArgs != "" || slices.ContainsFunc(forCompiling, isGiven) {
		r.Problems.Addf("--wheel", "nothing is compiled, and the version, commit and platform come from the wheel: "+
			"drop the other flags, or drop --wheel")
	}
	r.Wheels.Pythons = []string{}
	r.Tools = toolchain.Spec{Name: toolchain.None}
}
