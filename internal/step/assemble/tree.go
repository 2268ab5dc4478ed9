package assemble

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/audit"
	"dagger/kiln/internal/backend"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/cmakebuild"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
)

// Tree joins the engines' parts into a tree.
type Tree struct {
	Request   manifest.Request `json:"request"`
	Target    spec.Target      `json:"target"`
	Toolchain toolchain.Spec   `json:"toolchain"`
	// Sources and Parts name engines. If there is a ggml, it is the first part.
	Sources []string `json:"sources"`
	Parts   []string `json:"parts"`
	// HidesSymbols and SingleLibrary are as in spec.Build.
	HidesSymbols  bool   `json:"hidesSymbols,omitempty"`
	SingleLibrary string `json:"singleLibrary,omitempty"`
}

// Name implements plan.Step.
func (t *Tree) Name() string { return "tree" }

// Needs implements plan.Step.
func (t *Tree) Needs() plan.Needs {
	needs := plan.Needs{
		Inputs: inputs(t.Sources, t.Parts), Outputs: []string{plan.Tree},
		Locks: ConsumerLocks(t.Toolchain), Compilers: true, Note: true,
	}
	if t.usesGivenSDK() {
		needs.Inputs = append(needs.Inputs, plan.Given(spec.MacOSSDKInput))
	}
	return needs
}

func inputs(sources, parts []string) []string {
	var dirs []string
	for _, engine := range sources {
		dirs = append(dirs, plan.Origin(engine))
	}
	for _, part := range parts {
		dirs = append(dirs, plan.Part(part))
	}
	return dirs
}

func (t *Tree) usesGivenSDK() bool { return t.Target.AppleSDK && t.Toolchain.Pinned() }

// Commands implements plan.Step.
func (t *Tree) Commands(context.Context, *plan.DryRun) (plan.Script, error) {
	const comment = "join the engines' files, add run-time libraries, write the SBOM and the manifest, and audit"
	return plan.Script{Comment: comment}, nil
}

// Run implements plan.Step.
func (t *Tree) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	w, err := consumerWorkspace(ctx, env, t.Toolchain)
	if err != nil {
		return err
	}
	sdk := ""
	if t.usesGivenSDK() {
		sdk = w.SDK()
	}
	consumer, err := newConsumer(ctx, w, env.Path(plan.Tree), sdk, log)
	if err != nil {
		return err
	}
	parts, err := t.join(ctx, w, consumer, log)
	if err != nil {
		return err
	}
	o, err := t.describe(ctx, w, parts[0].ABI)
	if err != nil {
		return err
	}
	o.consumer = consumer
	summary, err := o.finish(ctx, env)
	if err != nil {
		return err
	}
	unused, err := cmakebuild.Unused(env, t.Request.CMakeArgs, t.Parts)
	if err != nil {
		return err
	}
	return env.WriteNote(t.Name(), summary+workspace.UnusedLine(unused))
}

func (t *Tree) join(ctx context.Context, w workspace.Workspace, c *audit.Consumer, log *proc.Log) ([]tree.Part, error) {
	var dirs []string
	for _, engine := range t.Parts {
		dirs = append(dirs, w.Env.Path(plan.Part(engine)))
	}
	out := w.Env.Path(plan.Tree)
	parts, err := tree.Assemble(out, dirs)
	if err != nil {
		return nil, err
	}
	if err := t.finishArchives(ctx, w, parts, log); err != nil {
		return nil, err
	}
	if t.SingleLibrary != "" {
		if err := t.linkSingleLibrary(ctx, w, parts, c); err != nil {
			return nil, err
		}
	}
	for _, bundle := range t.bundles(ctx, w.Tools) {
		if err := bundle.AddTo(out); err != nil {
			return nil, err
		}
	}
	for _, part := range parts {
		var names []string
		for _, library := range part.Libraries {
			names = append(names, library.Name)
		}
		log.Printf("%s %s: %s", part.Title, part.Version, strings.Join(slices.Concat(names, part.Programs), ", "))
	}
	return parts, nil
}

// finishArchives makes the static libraries safe to link with other compilers and other libraries.
func (t *Tree) finishArchives(ctx context.Context, w workspace.Workspace, parts []tree.Part, log *proc.Log) error {
	out := w.Env.Path(plan.Tree)
	if t.Request.Revision > 0 {
		if err := tree.KeepMachineCode(ctx, out, parts, w.Tools.Binutil); err != nil {
			return err
		}
	}
	if t.HidesSymbols {
		if err := tree.HideSymbols(out, parts); err != nil {
			return err
		}
	}
	return tree.RenameClashes(ctx, out, parts, t.Target.Platform().OS.Format, w.Tools.Binutil, log)
}

func (t *Tree) describe(ctx context.Context, w workspace.Workspace, abi tree.ABI) (output, error) {
	o := output{manifest: manifest.Manifest{Request: t.Request, GGMLMaxName: abi.MaxName}}
	o.manifest.Request.GPUArchs = abi.GPUArchs
	switch {
	case t.Target.UsesSDK():
		o.manifest.Minimum = &manifest.Minimum{MacOS: t.Target.MacOSVersion}
	case t.Toolchain.Pinned():
		o.manifest.Minimum = &manifest.Minimum{Glibc: images.Glibc, GLIBCXX: images.GLIBCXX}
	}
	var err error
	o.manifest.Sources, o.submodules, err = checkout.ReadSources(w.Env, t.Sources)
	if err != nil {
		return o, err
	}
	o.manifest.Toolchain, err = w.Describe(ctx)
	return o, err
}

// bundles lists the libraries that the tree takes from the toolchain, so that the tree runs on a machine without that
// toolchain. CUDA's libraries come first, because they need GCC's libraries in turn.
func (t *Tree) bundles(ctx context.Context, tools toolchain.Tools) []tree.Bundle {
	var bundles []tree.Bundle
	if t.Target.CUDARuntime == backend.RuntimeBundle {
		root := tools.CUDARoot()
		bundles = append(bundles, tree.Bundle{
			Name:  "cuda",
			Holds: tree.IsCUDARuntime,
			Dirs: []string{
				filepath.Join(root, t.Target.Platform().CUDALibraries), // conda-forge's and NVIDIA's layout
				filepath.Join(root, "lib", "x86_64-linux-gnu"),         // Debian's layout
			},
			Licences: []string{filepath.Join(root, "LICENSE"), filepath.Join(root, "EULA.txt")},
		})
	}
	if len(t.Request.Programs) > 0 && tools.Runtime != "" {
		bundles = append(bundles, tree.Bundle{
			Name:     "gcc",
			Holds:    tree.IsGCCRuntime,
			Dirs:     []string{tools.Runtime},
			Licences: []string{filepath.Join(tools.Prefix, "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION")},
			// GCC's libraries come with debug information of ten times their own size.
			Shrink: func(path string) error {
				_, err := tools.Binutil(ctx, "strip", "--strip-unneeded", path)
				return err
			},
		})
	}
	return bundles
}
