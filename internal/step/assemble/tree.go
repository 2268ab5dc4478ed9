package assemble

import (
	"context"

	"dagger/kiln/images"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/checkout"
	"dagger/kiln/internal/step/cmakebuild"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/platform"
	"dagger/kiln/internal/target/toolchain"
)

// Tree joins the engines' parts into a tree.
type Tree struct {
	Request   manifest.Request `json:"request"`
	Target    spec.Target      `json:"target"`
	Toolchain toolchain.Spec   `json:"toolchain"`
	// Sources and Parts name engines. If there is a ggml, it is the first part.
	Sources []string `json:"sources"`
	Parts   []string `json:"parts"`
	// These three are as in spec.Build.
	SplitsDebugInfo bool   `json:"splitsDebugInfo,omitempty"`
	HidesSymbols    bool   `json:"hidesSymbols,omitempty"`
	SingleLibrary   string `json:"singleLibrary,omitempty"`
}

// Name implements plan.Step.
func (t *Tree) Name() string { return "tree" }

// Needs implements plan.Step.
func (t *Tree) Needs() plan.Needs {
	needs := plan.Needs{
		Inputs: inputs(t.Sources, t.partsOf(t.halves()...)), Outputs: []string{plan.Tree},
		Locks: ConsumerLocks(t.Toolchain), Compilers: true, Note: true,
	}
	if t.usesGivenSDK() {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.MacOSSDKInput))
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
	if err := t.finishForWindows(ctx, w.Tools, env.Path(plan.Tree)); err != nil {
		return err
	}
	o, err := t.describe(ctx, w, parts[0].ABI)
	if err != nil {
		return err
	}
	o.consumer = consumer
	if t.usesGivenSDK() {
		o.inputs = []string{spec.MacOSSDKInput}
	}
	summary, err := o.finish(ctx, env)
	if err != nil {
		return err
	}
	unused, err := cmakebuild.Unused(env, t.Request.CMakeArgs, t.partsOf(t.halves()...))
	if err != nil {
		return err
	}
	return env.WriteNote(t.Name(), summary+workspace.UnusedLine(unused))
}

func (t *Tree) describe(ctx context.Context, w workspace.Workspace, abi tree.ABI) (output, error) {
	o := output{manifest: manifest.Manifest{Request: t.Request, GGMLMaxName: abi.MaxName}}
	o.manifest.Request.GPUArchs = abi.GPUArchs
	o.manifest.Minimum = t.minimum()
	var err error
	o.manifest.Sources, o.submodules, err = checkout.ReadSources(w.Env, t.Sources)
	if err != nil {
		return o, err
	}
	o.manifest.Toolchain, err = w.Describe(ctx)
	return o, err
}

// minimum returns the oldest system that the tree runs on. It is nil if the machine's own compilers decide that.
func (t *Tree) minimum() *manifest.Minimum {
	switch system := t.Target.Platform().OS; {
	case system.ABI == platform.ABIMacOS:
		return &manifest.Minimum{MacOS: t.Target.MacOSVersion}
	case system.ABI == platform.ABIMusl:
		return &manifest.Minimum{Musl: system.FixedMinimum}
	case system.ABI == platform.ABIWindows:
		return &manifest.Minimum{Windows: system.FixedMinimum}
	case t.Toolchain.Pinned():
		return &manifest.Minimum{Glibc: images.Glibc, GLIBCXX: images.GLIBCXX}
	}
	return nil
}
