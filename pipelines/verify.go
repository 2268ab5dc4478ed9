package pipelines

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"dagger.io/dagger"

	"dagger/kiln/internal/audit"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

func readManifest(ctx context.Context, file *dagger.File) (m manifest.Manifest, err error) {
	size, err := file.Size(ctx)
	if err != nil {
		return m, fmt.Errorf("there is no %s, so this is no output of kiln's: %w", manifest.Path, err)
	}
	if err := manifest.CheckSize(size); err != nil {
		return m, fmt.Errorf("the manifest: %w", err)
	}
	text, err := file.Contents(ctx)
	if err == nil {
		m, err = manifest.Decode(strings.NewReader(text))
	}
	if err != nil {
		return m, fmt.Errorf("the manifest: %w", err)
	}
	return m, nil
}

// Verify returns the report of an output's audit. If that fails, the error has the report.
func (p Pipeline) Verify(ctx context.Context, tree *dagger.Directory, json, run bool) (string, error) {
	m, err := readManifest(ctx, tree.File(manifest.Path))
	if err != nil {
		return "", err
	}
	var locks []string
	if options, why := request.ConsumerOptions(m, request.Locked); run && why == "" {
		r, err := p.validate(ctx, options, nil, request.Validate)
		if err != nil {
			return "", err
		}
		if p, err = p.withBaseFor(ctx, r); err != nil {
			return "", err
		}
		locks = stage.ConsumerLocks(r.Toolchain)
	}
	report, err := p.toolchain(locks).WithMountedDirectory(treeDir, tree).
		WithExec([]string{program, "verify", treeDir, "--json=" + strconv.FormatBool(json), "--run=" + strconv.FormatBool(run)}).Stdout(ctx)
	if failed, ok := errors.AsType[*dagger.ExecError](err); ok {
		return "", fmt.Errorf("%w\n%s", explain(err), failed.Stdout)
	}
	return report, err
}

// Reproduce builds what a manifest records, and fails unless that gives the same files. given and sources are as for
// request.Replay. Unless yes is set, it only shows what it would do with a manifest that it would have to trust.
func (p Pipeline) Reproduce(ctx context.Context, file *dagger.File, given request.Options, sources map[string]Source, yes bool) (string, error) {
	original, err := readManifest(ctx, file)
	if err != nil {
		return "", err
	}
	byEngine := map[string]Source{}
	for key, source := range sources {
		if source.Dir != nil {
			byEngine[request.EngineOf(key, original)] = source
		}
	}
	r, err := p.validate(ctx, given, byEngine, func(o request.Options) (*request.Request, request.Problems) {
		r, problems := request.Replay(original, o)
		if original.Toolchain.Name == request.System {
			problems.Addf("manifest", "the original was built with a machine's own compilers: use `kiln reproduce` on such a machine")
		}
		return r, problems
	})
	if err != nil {
		return "", err
	}
	if note := original.VersionNote(); note != "" {
		r.Notices = append(r.Notices, audit.Printable(note))
	}
	text, trusts := r.Disclose()
	if text = audit.Printable(text); trusts && !yes {
		return "", errors.New(text + "nothing was fetched or run: if you trust the manifest, add --yes")
	}
	fmt.Fprint(os.Stderr, text)
	tree, err := p.run(ctx, r, byEngine)
	if err != nil {
		return "", err
	}
	rebuilt, err := readManifest(ctx, tree.File(manifest.Path))
	if err != nil {
		return "", err
	}
	return manifest.Identical + "\n", original.Compare(rebuilt)
}
