package binding

import (
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/npm"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

func resolve(r *spec.Resolver) {
	r.Revision = spec.WheelsRevision
	resolveLanguage(r)
	resolveTree(r)
	if r.Wheels.Node {
		resolveNPMPlatforms(r)
	} else {
		r.Problems.CheckUnused(spec.Feature{Name: "Node.js", Flags: "--node"}, "--npm-platforms",
			r.Wheels.NPMPlatforms != nil)
		r.ResolvePythons(true)
	}
	resolveVersion(r)
	r.ResolveCMakeArgs()
	r.ResolveCompilerFlags()
}

// resolveLanguage takes the language from the source's files, unless a flag chooses it.
func resolveLanguage(r *spec.Resolver) {
	dir := r.Source(engine.BindingName).Dir
	r.Checkouts = []spec.Checkout{{Engine: engine.BindingName, Title: engine.BindingName}}
	has, isPython := r.Contains(dir), len(r.Wheels.Pythons) > 0
	switch {
	case dir == "":
		r.Problems.Addf("--source", "name the directory of your binding")
		return
	case !has("."):
		r.Problems.Addf("--source", "there is no such directory: check its path")
		return
	case isPython && r.Wheels.Node:
		r.Problems.Addf("--node", "a build is for one language: drop this, or --python")
	case !isPython && !r.Wheels.Node:
		r.Wheels.Node = !has(pyproject) && has(npm.ProjectFile)
	}
	needed := []string{pyproject}
	if r.Wheels.Node {
		needed = []string{npm.ProjectFile, "CMakeLists.txt"}
	}
	for _, name := range needed {
		if !has(name) {
			r.Problems.Addf("--source", "it has no %s: give the top directory of a Python project, "+
				"or of an addon that CMake builds", name)
		}
	}
}

// resolveTree takes the target from the tree, and chooses the locked toolchain for that target.
func resolveTree(r *spec.Resolver) {
	m, tree, isUsable := readTree(r)
	if !isUsable {
		// The remaining checks go on as if for the default target.
		r.MacOSSDK = ""
		r.ResolveTarget()
		return
	}
	r.Target, r.NoOpenMP = tree.Target, !tree.OpenMP
	_, r.CUDAVersion, _ = strings.Cut(m.Toolchain.Name, backend.CUDA.Name)
	if tree.AppleSDK && r.MacOSSDK == "" {
		if !tree.Shared {
			r.Problems.Addf("--macos-sdk", "a static tree links Apple's frameworks into the binding: "+
				"give the SDK, or build the tree with --shared")
		}
		r.Backends, r.BLASVendor = nil, ""
	}
	r.Backends = append(slices.Clip(r.Backends), spec.CPUOnly)
	r.ResolveTarget()
	r.Notices = nil // the tree's own build has shown them
	tree.AppleSDK = r.AppleSDK
	r.Target = tree.Target
	if r.CUDARuntime == backend.RuntimePip && (r.Wheels.Node || !r.Shared) {
		r.Problems.Addf("--tree", "with --cuda-runtime pip, only a wheel of a --shared tree finds CUDA's libraries: "+
			"build the tree with --cuda-runtime bundle")
	}
}

func readTree(r *spec.Resolver) (m manifest.Manifest, tree spec.Build, isUsable bool) {
	if r.Tree == "" {
		r.Problems.Addf("--tree", "name the output of a build of ggml or its engines")
	}
	if r.Tree == "" || r.Host.ReadTree == nil {
		return m, tree, false
	}
	m, err := r.Host.ReadTree(r.Tree)
	if err == nil {
		tree, err = spec.Recorded(m.Request)
	}
	switch {
	case err != nil:
		r.Problems.Add("--tree", err)
	case m.Request.Wheels != nil || tree.CPU == "" || tree.Platform() == nil:
		r.Problems.Addf("--tree", "this is the output of %.64s: give a tree of ggml or its engines", m.Request.Command)
	case m.Minimum == nil:
		r.Problems.Addf("--tree", "a system's compilers built it, as they do for ROCm, so no package could say where "+
			"it runs: build it with the locked toolchain, or pack it with `kiln package`")
	case len(tree.Sanitize) > 0:
		r.Problems.Addf("--tree", "an interpreter cannot load its sanitizers: build the tree without --sanitize")
	default:
		return m, tree, true
	}
	return m, tree, false
}

func resolveNPMPlatforms(r *spec.Resolver) {
	for _, name := range r.Wheels.NPMPlatforms {
		r.Problems.CheckOneOf("--npm-platforms", name, npm.PlatformNames())
	}
	names := append(slices.Clip(r.Wheels.NPMPlatforms), npm.PlatformName(r.Platform()))
	r.Wheels.NPMPlatforms = slices.Compact(slices.Sorted(slices.Values(names)))
}

func resolveVersion(r *spec.Resolver) {
	given := r.PackageVersion
	r.PackageVersion = ""
	if given == "" {
		return
	}
	r.Wheels.Version = wheel.NormalVersion(given)
	if r.Wheels.Node {
		r.Wheels.Version = npm.NormalVersion(given)
	}
	if r.Wheels.Version == "" {
		r.Problems.Addf("--package-version", "invalid version %.64q: give one such as 1.2.0", given)
	}
}
