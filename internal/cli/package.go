package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/npm"
	"dagger/kiln/internal/output/outdir"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/step/assemble"
	"dagger/kiln/internal/sys/files"
)

type packager struct {
	options pack.Options
	output  string
	force   bool
	log     io.Writer
}

func packTrees(ctx context.Context, options spec.Run) error { return packInto(ctx, options, os.Stderr) }

func packInto(ctx context.Context, options spec.Run, log io.Writer) error {
	p := packager{options: run.PackOptions(options), output: options.Output, force: options.Force, log: log}
	trees := options.Trees
	problems := p.options.Check()
	if p.output == "" {
		problems.Addf("-o", "name the directory to write to, as in -o dist")
	} else {
		problems.Add("-o", outdir.CheckWritable(p.output))
		problems.Add("-o", checkOutsideTrees(p.output, trees))
	}
	if len(problems) > 0 {
		return run.UsageError(problems)
	}
	if err := p.checkCommits(trees); err != nil {
		return errors.New(audit.Printable(err.Error()))
	}
	// Two trees must not get one name, even with --force.
	written := map[string]string{}
	for _, tree := range trees {
		if err := p.pack(ctx, tree, written); err != nil {
			return errors.New(audit.Printable(tree + ": " + err.Error()))
		}
	}
	fmt.Fprintln(log, "wrote   ", filepath.Join(p.output, pack.SumsFile))
	return nil
}

// checkCommits runs before anything is written. Each tree's own turn reports an unreadable manifest.
func (p *packager) checkCommits(trees []string) error {
	manifests := make([]manifest.Manifest, len(trees))
	for i, tree := range trees {
		m, _ := manifest.Read(tree)
		manifests[i].Sources = m.Sources
		for j := range i {
			if err := pack.CheckSameCommits(m, manifests[j], trees[j]); err != nil && !p.force {
				return fmt.Errorf("%s: %w", tree, err)
			}
		}
	}
	return nil
}

func checkOutsideTrees(output string, trees []string) error {
	out, err := files.Resolve(output)
	if err != nil {
		return err
	}
	for _, tree := range trees {
		dir, err := files.Resolve(tree)
		if _, isInside := files.Within(dir, out); err == nil && isInside {
			return fmt.Errorf("%s is inside the tree %s: name another directory", output, tree)
		}
	}
	return nil
}

// pack packs one tree. written maps the name of each package of this run to its tree.
func (p *packager) pack(ctx context.Context, dir string, written map[string]string) error {
	tree, err := readTree(dir)
	if err != nil {
		return err
	}
	scratch, done, err := files.Scratch(filepath.Join(p.output, "package"))
	if err != nil {
		return err
	}
	defer done()
	report, err := assemble.Audit(ctx, dir, audit.Options{Scratch: scratch, NoConsumer: "the build has linked one"})
	if err != nil {
		return err
	}
	if !report.Passed {
		return fmt.Errorf("it fails its audit, so it is not packed\n%s", report.Table())
	}
	staged := filepath.Join(scratch, "staged")
	if err := os.Mkdir(staged, 0o755); err != nil {
		return err
	}
	notices, err := tree.Write(ctx, staged, p.options)
	if err != nil {
		return err
	}
	plan.PrintNotices(notices...)
	if err := p.claimNames(staged, dir, written); err != nil {
		return err
	}
	return tree.Publish(ctx, staged, p.output, p.options, p.force, p.log)
}

// claimNames lets the builds of an addon each bring the same parent package.
func (p *packager) claimNames(staged, tree string, written map[string]string) error {
	names, err := files.List(os.DirFS(staged))
	for _, name := range names {
		isSameParent := filepath.Ext(name) == npm.Extension &&
			haveSameContent(filepath.Join(staged, name), filepath.Join(p.output, name))
		if other := written[name]; other != "" && !isSameParent {
			return fmt.Errorf("its package would replace %s, which is from %s: pack it with a --label of its own",
				name, other)
		}
		written[name] = tree
	}
	return err
}

func readTree(dir string) (pack.Tree, error) {
	sum, _ := files.SHA256(filepath.Join(dir, manifest.Path)) // Read explains a missing file
	m, err := manifest.Read(dir)
	if err != nil {
		return pack.Tree{}, err
	}
	artifact, err := registry.Artifact(m)
	if err != nil {
		return pack.Tree{}, err
	}
	return pack.Tree{Dir: dir, Manifest: m, Promises: artifact.Promises(), ManifestSHA256: sum}, nil
}

func haveSameContent(a, b string) bool {
	first, err := files.SHA256(a)
	second, _ := files.SHA256(b)
	return err == nil && first == second
}
