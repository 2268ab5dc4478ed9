package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Copy makes the build's private copy of a source, from the engine's Pin or from the user's directory, and checks the
// copy.
type Copy struct {
	Engine   string        `json:"engine"`
	FromRepo bool          `json:"fromRepo"`
	Settings spec.Settings `json:"settings"`
	// IsBuilt says that the source is built as an engine. ProvidesGGML says that plan.GGMLSource is taken from it.
	IsBuilt      bool `json:"isBuilt"`
	ProvidesGGML bool `json:"providesGGML"`
	// SHA256, if set, is the hash that the user's directory must have.
	SHA256 string `json:"sha256,omitempty"`
	// WebUI is set if the user's web UI is added to the source.
	WebUI *WebUI `json:"webUI,omitempty"`
	// Patches is set if the user's patches are applied to the copy.
	Patches *Patches `json:"patches,omitempty"`
}

// Name implements plan.Step.
func (c *Copy) Name() string { return c.Engine + " source" }

// Needs implements plan.Step.
func (c *Copy) Needs() plan.Needs {
	needs := plan.Needs{
		Inputs:       c.userInputs(),
		Outputs:      []string{plan.Origin(c.Engine)},
		Early:        true,
		Git:          c.FromRepo || c.Patches != nil,
		Repositories: c.FromRepo,
	}
	if c.FromRepo {
		needs.Inputs = slices.Insert(needs.Inputs, 0, plan.Pin(c.Engine))
	}
	if c.IsBuilt {
		needs.Outputs = append(needs.Outputs, plan.Source(c.Engine))
	}
	if c.ProvidesGGML {
		needs.Outputs = append(needs.Outputs, plan.GGMLSource)
	}
	if c.maxName() != nil {
		needs.Outputs = append(needs.Outputs, plan.MaxName)
	}
	return needs
}

func (c *Copy) userInputs() (dirs []string) {
	if !c.FromRepo {
		dirs = append(dirs, plan.UserInput(c.Engine))
	}
	if c.WebUI != nil {
		dirs = append(dirs, plan.UserInput(spec.WebUIInput))
	}
	if c.Patches != nil {
		dirs = append(dirs, c.Patches.inputs(c.Engine)...)
	}
	return dirs
}

func (c *Copy) project() *engine.Project { return registry.Engines.Get(c.Engine).Upstream() }

func (c *Copy) dir(env plan.Env) string {
	if c.Engine == engine.GGMLName {
		// ggml may be the whole checkout or a directory in it, so it is taken from the checkout like an engine's ggml.
		return env.Path("src", "ggml-checkout")
	}
	return env.Path(plan.Source(c.Engine))
}

// Commands implements plan.Step.
func (c *Copy) Commands(_ context.Context, dry *plan.DryRun) (plan.Script, error) {
	patches := ""
	if c.Patches != nil {
		patches = "; apply the patches"
	}
	if !c.FromRepo {
		return plan.Script{Comment: "copy the directory to " + c.dir(dry.Env) + patches}, nil
	}
	git, origin := newGit(dry.Env, c.Engine, nil), dry.Origins[c.Engine]
	return plan.Script{
		Comment: "fetch the commit unless it is cached, and check it out; " +
			"likewise each submodule that the build reads" + patches,
		Commands: []proc.Command{
			gitCommand(git.FetchArgs(origin.Repo, origin.Commit)),
			gitCommand(git.CheckoutArgs(origin.Repo, origin.Commit, c.dir(dry.Env))),
		},
	}, nil
}

// Run implements plan.Step.
func (c *Copy) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	origin, leftOut, err := c.copy(ctx, env, log)
	if err != nil {
		return err
	}
	if err := CheckHash("directory", origin.SHA256, c.SHA256); err != nil {
		return err
	}
	if c.Patches != nil {
		origin.Patches, err = c.applyPatches(ctx, env, log)
		if err != nil {
			return err
		}
	}
	if c.WebUI != nil {
		origin.WebUI, err = c.WebUI.addTo(c.dir(env), env)
		if err != nil {
			return err
		}
	}
	gaps, err := describeGaps(c.dir(env), leftOut)
	if err != nil {
		return err
	}
	err = c.check(env)
	if err != nil && len(gaps) > 0 {
		return fmt.Errorf("%w\n%s", err, strings.Join(gaps, "\n"))
	}
	if err != nil {
		return err
	}
	for _, gap := range gaps {
		log.Printf("%s", gap)
	}
	return writeOrigin(env, c.Engine, c.dir(env), origin)
}

// CheckHash refuses an input whose hash differs from the hash in the manifest that is being reproduced, if there is
// one.
func CheckHash(what, got, recorded string) error {
	if recorded == "" || got == recorded {
		return nil
	}
	return fmt.Errorf("this %[1]s has the hash %s, and the manifest records %.64q: "+
		"give the %[1]s that the original was built from", what, got, recorded)
}

// describeGaps lists what the copy lacks, in case the build needs it.
func describeGaps(dir string, leftOut []string) ([]string, error) {
	const most = 20
	pointers, err := source.LFSPointers(dir)
	if err != nil {
		return nil, err
	}
	var gaps []string
	for _, name := range pointers[:min(len(pointers), most)] {
		gaps = append(gaps, fmt.Sprintf("%q is only a Git LFS pointer: if the build needs it, "+
			"run `git lfs pull` in a checkout and give that as the source", name))
	}
	for _, entry := range leftOut[:min(len(leftOut), most)] {
		gaps = append(gaps, "the copy leaves out "+entry)
	}
	return gaps, nil
}

func (c *Copy) copy(ctx context.Context, env plan.Env, log *proc.Log) (source.Origin, []string, error) {
	if c.FromRepo {
		origin, err := c.fetch(ctx, env, log)
		return origin, nil, err
	}
	copied, err := c.snapshot(env)
	return source.Origin{Name: title(c.Engine), SHA256: copied.SHA256}, copied.LeftOut, err
}

func (c *Copy) snapshot(env plan.Env) (source.Copy, error) {
	project, given, dst := c.project(), env.Path(plan.UserInput(c.Engine)), c.dir(env)
	switch {
	case project.Sparse == nil:
		return source.Snapshot(given, dst, source.Ignored)
	case project.IsInDir(files.In(os.DirFS(given))):
		return source.Snapshot(given, dst, source.Ignored, project.Sparse...)
	}
	return source.Snapshot(given, filepath.Join(dst, project.Dir), source.Ignored)
}

func (c *Copy) fetch(ctx context.Context, env plan.Env, log *proc.Log) (source.Origin, error) {
	project, git := c.project(), newGit(env, c.Engine, log)
	origin, err := files.ReadJSON[source.Origin](env.Path(plan.Pin(c.Engine), originFile))
	if err != nil {
		return origin, err
	}
	git.RecordedAs = origin.RecordedAs
	isRead := func(dir string) bool { return project.Submodule != nil && project.Submodule(c.Settings, dir) }
	origin.Submodules, err = git.Checkout(ctx, origin.Repo, origin.Commit, c.dir(env), isRead)
	if err != nil {
		return origin, err
	}
	origin.Commit, err = git.Peel(ctx, origin.Repo, origin.Commit)
	return origin, err
}
