package stage

import (
	"context"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/tree"
)

// Assemble joins the parts into the Tree, describes it and audits it.
type Assemble struct {
	Request   manifest.Request `json:"request"`
	Toolchain toolchain.Spec   `json:"toolchain"`
	// Sources and Parts name engines. ggml is the first part.
	Sources []string `json:"sources"`
	Parts   []string `json:"parts"`
}

func (a *Assemble) run(ctx context.Context, env Env, log *proc.Log) error {
	tools, err := a.Toolchain.Locate(ctx, env.Cache)
	if err != nil {
		return err
	}
	var dirs []string
	for _, engine := range a.Parts {
		dirs = append(dirs, env.path(Part(engine)))
	}
	out := env.path(Tree)
	parts, err := tree.Assemble(out, dirs)
	if err != nil {
		return err
	}
	if err := tree.SettleClashes(ctx, out, parts, a.Request.Platform, tools.Binutil, log); err != nil {
		return err
	}
	for _, bundle := range a.bundles(ctx, tools) {
		if err := bundle.AddTo(out); err != nil {
			return err
		}
	}

	m := manifest.Manifest{Request: a.Request, GGMLMaxName: parts[0].MaxName}
	m.Request.GPUArchs = parts[0].GPUArchs
	if m.Sources, err = readOrigins(env, a.Sources); err != nil {
		return err
	}
	if m.Toolchain, err = describe(ctx, a.Toolchain, tools); err != nil {
		return err
	}
	for _, part := range parts {
		var names []string
		for _, library := range part.Libraries {
			names = append(names, library.Name)
		}
		log.Printf("%s %s: %s", part.Title, part.Version, strings.Join(append(names, part.Programs...), ", "))
	}
	var sdk string
	switch {
	case a.Request.Platform == target.MacOS:
		if m.Floor = (&manifest.Floor{MacOS: a.Request.MacOSVersion}); a.Request.AppleSDK && a.Toolchain.Pinned() {
			sdk = env.path(Given(MacOSSDK))
		}
	case a.Toolchain.Pinned():
		m.Floor = &manifest.Floor{Glibc: images.Glibc, GLIBCXX: images.GLIBCXX}
	}
	consumer, err := NewConsumer(ctx, env, a.Toolchain, out, sdk, log)
	if err != nil {
		return err
	}
	if err := finish(ctx, env, m, consumer, log); err != nil {
		return err
	}
	return noteUnused(env, log.Label(), a.Request.CMakeArgs, a.Parts)
}

// describe records a toolchain, and more locks that a build used, for the manifest.
func describe(ctx context.Context, spec toolchain.Spec, tools toolchain.Tools, more ...toolchain.Packages) (record manifest.Toolchain, err error) {
	record = manifest.Toolchain{Name: spec.Name, Lock: tools.Lock}
	for _, addon := range slices.Concat(tools.Addons, more) {
		record.Addons = append(record.Addons, *addon.Lock)
	}
	if !spec.Pinned() {
		record.Tools, err = tools.Versions(ctx)
	}
	return record, err
}
