package pipelines

import (
	"context"
	"errors"
	"fmt"
	"os"

	"dagger.io/dagger"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/target/toolchain"
)

// Reproduce builds what a manifest records, and fails unless the build gives the same files. arguments are for
// replay.Command. Without --yes, it only shows what it would do with a manifest that it would have to trust.
func (p Pipeline) Reproduce(ctx context.Context, file *dagger.File, arguments Arguments) (string, error) {
	original, err := readManifest(ctx, file)
	if err != nil {
		return "", err
	}
	flags, given, err := p.decode(replay.Command, arguments)
	if err != nil {
		return "", err
	}
	p.Ccache.Recompile = flags.NoCache
	inspected := &inspector{inputs: given}
	command, r, problems := replay.Resolve(original, flags, inspected.host(ctx))
	if original.Toolchain.Name == toolchain.System {
		problems.Addf("manifest", "the original was built with a system toolchain: "+
			"use `kiln reproduce` on a machine with the same compilers")
	}
	if err := p.check(r, problems, inspected); err != nil {
		return "", errors.New(audit.Printable(err.Error()))
	}
	if note := original.VersionNote(); note != "" {
		r.Notify(audit.Printable(note))
	}
	disclosure := replay.Disclose(r)
	text := audit.Printable(disclosure.Text)
	if disclosure.NeedsTrust && !flags.Yes {
		return "", errors.New(text + "nothing was fetched or run: if you trust the manifest, add --yes")
	}
	fmt.Fprint(os.Stderr, text)
	tree, err := p.run(ctx, command, r, given)
	if err != nil {
		return "", err
	}
	rebuilt, err := readManifest(ctx, tree.File(manifest.Path))
	if err != nil {
		return "", err
	}
	return manifest.Identical + "\n", original.Compare(rebuilt)
}
