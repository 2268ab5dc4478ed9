// Package assemble has the last step of every build, which joins the parts into the output, describes the output and
// audits it.
package assemble

import (
	"context"
	"errors"
	"os"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/sbom"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/version"
)

// output is what finish needs to know about an output of any kind.
type output struct {
	manifest manifest.Manifest
	// submodules has the licences of each source's submodules, by the source's name.
	submodules map[string]sbom.SubmoduleLicences
	// inputs names the user's directories that the manifest identifies.
	inputs []string
	// tree is the directory of a binding's tree.
	tree string
	// consumer is nil unless the audit links a program to the output.
	consumer *audit.Consumer
}

const auditDir = "audit"

// finish writes the SBOM and the manifest, and audits the output. It returns the output's lines of the summary.
func (o output) finish(ctx context.Context, env plan.Env) (string, error) {
	dir, scratch := env.Path(plan.Tree), env.Path("build", auditDir)
	o.manifest.Kiln = version.Number
	o.manifest.Inputs = map[string]string{}
	for _, name := range o.inputs {
		sum, err := source.Hash(ctx, env.Path(plan.UserInput(name)))
		if err != nil {
			return "", err
		}
		o.manifest.Inputs[name] = sum
	}
	licences := sbom.Licences{Projects: map[string]string{}, Submodules: o.submodules}
	for _, engine := range registry.Engines {
		licences.Projects[engine.Upstream().Title] = engine.Upstream().Licence
	}
	if err := sbom.Write(ctx, dir, o.tree, o.manifest, licences); err != nil {
		return "", err
	}
	if err := o.manifest.WriteContext(ctx, dir); err != nil {
		return "", err
	}
	options := audit.Options{
		Scratch: scratch, BuildDirs: []string{env.Work, env.Cache.Toolchains()}, Consumer: o.consumer,
	}
	report, auditErr := Audit(ctx, dir, options)
	removeErr := os.RemoveAll(scratch)
	if err := errors.Join(auditErr, removeErr); err != nil {
		return "", err
	}
	// The driver follows from the kernels, which only the audit reads.
	if report.NVIDIADriver != nil {
		if err := manifest.AddNVIDIADriver(dir, report.NVIDIADriver); err != nil {
			return "", err
		}
	}
	return report.Remarks() + report.Summary(), report.Err()
}

// Audit checks the output in dir against the promises of the artifact that its manifest records.
func Audit(ctx context.Context, dir string, options audit.Options) (audit.Report, error) {
	m, err := manifest.Read(dir)
	if err != nil {
		return audit.Report{}, err
	}
	artifact, err := registry.Artifact(m)
	if err != nil {
		return audit.Report{}, err
	}
	m, options.IsSubset, err = manifest.Narrow(ctx, dir, m)
	if err != nil {
		return audit.Report{}, err
	}
	return audit.Run(ctx, dir, m, artifact.Promises(), options)
}
