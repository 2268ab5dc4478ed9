package assemble

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/cmakebuild"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/toolchain"
)

// halves names the halves of a universal tree. Any other tree has one half, with an empty name.
func (t *Tree) halves() []string {
	var names []string
	for _, half := range t.Target.Platform().Halves {
		names = append(names, cmakebuild.HalfName(half))
	}
	if names == nil {
		return []string{""}
	}
	return names
}

// partsOf names the parts of some halves.
func (t *Tree) partsOf(halves ...string) []string {
	var names []string
	for _, half := range halves {
		for _, engine := range t.Parts {
			names = append(names, cmakebuild.PartName(engine, half))
		}
	}
	return names
}

// join writes the tree, and returns the descriptions of one half's parts.
func (t *Tree) join(ctx context.Context, w workspace.Workspace, c *audit.Consumer, log *proc.Log) ([]tree.Part, error) {
	out := w.Env.Path(plan.Tree)
	parts, err := t.joinHalves(ctx, w, out, log)
	if err != nil {
		return nil, err
	}
	if err := addOwnRuntime(out, w.Tools, parts); err != nil {
		return nil, err
	}
	if t.SingleLibrary != "" {
		linker, err := withOldRuntime(ctx, w, *c)
		if err != nil {
			return nil, err
		}
		if err := t.linkSingleLibrary(ctx, w, parts, &linker); err != nil {
			return nil, err
		}
	}
	if t.SplitsDebugInfo {
		if err := tree.SplitDebugInfo(ctx, out, w.Tools.Binutil); err != nil {
			return nil, err
		}
	}
	for _, bundle := range w.Bundles(ctx, t.Target, len(t.Request.Programs) > 0) {
		if err := bundle.AddTo(out); err != nil {
			return nil, err
		}
	}
	if err := tree.AddLinkDir(out, parts); err != nil {
		return nil, err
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

// withOldRuntime has a locked GCC link for manylinux_2_28, as it does in the engines' steps.
func withOldRuntime(ctx context.Context, w workspace.Workspace, c audit.Consumer) (audit.Consumer, error) {
	if w.Tools.Runtime == "" {
		return c, nil
	}
	dir := filepath.Join(w.Temp(), "runtime")
	c.CC = append(slices.Clip(c.CC), "-L"+dir)
	return c, w.Tools.WriteOldRuntime(ctx, dir)
}

func (t *Tree) joinHalves(ctx context.Context, w workspace.Workspace, out string, log *proc.Log) ([]tree.Part, error) {
	halves := t.halves()
	if len(halves) == 1 {
		return t.joinParts(ctx, w, halves[0], out, log)
	}
	first, second := filepath.Join(w.Temp(), halves[0]), filepath.Join(w.Temp(), halves[1])
	parts, err := t.joinParts(ctx, w, halves[0], first, log)
	if err != nil {
		return nil, err
	}
	if _, err := t.joinParts(ctx, w, halves[1], second, log); err != nil {
		return nil, err
	}
	return parts, tree.JoinHalves(ctx, out, first, second, w.Tools.Binutil)
}

// joinParts copies one half's parts to out. It makes the static libraries safe to link with other compilers and other
// libraries.
func (t *Tree) joinParts(ctx context.Context, w workspace.Workspace, half, out string, log *proc.Log) (
	[]tree.Part, error,
) {
	var dirs []string
	for _, name := range t.partsOf(half) {
		dirs = append(dirs, w.Env.Path(plan.Part(name)))
	}
	parts, err := tree.Assemble(out, dirs)
	if err != nil {
		return nil, err
	}
	if err := tree.KeepMachineCode(ctx, out, parts, w.Tools.Binutil); err != nil {
		return nil, err
	}
	if t.HidesSymbols {
		if err := tree.HideSymbols(out, parts); err != nil {
			return nil, err
		}
	}
	return parts, tree.RenameClashes(ctx, out, parts, t.Target.Platform().OS.Format, w.Tools.Binutil, log)
}

// addOwnRuntime adds the licences of the runtime libraries that kiln's toolchain links into every binary. It adds the
// C++ library itself if a static library needs it.
func addOwnRuntime(out string, tools toolchain.Tools, parts []tree.Part) error {
	if tools.CXXLibrary == "" {
		return nil
	}
	if err := files.CopyAll(filepath.Join(out, "share", "licenses"), os.DirFS(tools.RuntimeLicences)); err != nil {
		return err
	}
	for _, part := range parts {
		if slices.ContainsFunc(part.Libraries, func(library tree.Library) bool { return library.OwnCXXLibrary }) {
			dir, name := filepath.Split(tools.CXXLibrary)
			return files.Copy(filepath.Join(out, "lib", name), os.DirFS(dir), name)
		}
	}
	return nil
}
