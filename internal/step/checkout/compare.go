package checkout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"dagger/kiln/internal/input/patch"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/ctxio"
	"dagger/kiln/internal/sys/proc"
)

// Compare fails unless the user's files are those that an earlier output was built from.
type Compare struct {
	// Output names that output in messages.
	Output  string           `json:"output"`
	Sources []ComparedSource `json:"sources"`
	// Dirs has the recorded hash of each directory that a build reads in place, by its flag.
	Dirs map[string]string `json:"dirs,omitempty"`
	// Wheel is the recorded hash of the user's wheel, if the build takes one.
	Wheel *string `json:"wheel,omitempty"`
}

// ComparedSource is the step that would copy a source today, and what the output's manifest says about that source.
type ComparedSource struct {
	Copy     *Copy           `json:"copy"`
	Recorded manifest.Source `json:"recorded"`
}

// Name implements plan.Step.
func (*Compare) Name() string { return "compare" }

// Needs implements plan.Step.
func (c *Compare) Needs() plan.Needs {
	needs := plan.Needs{Early: true}
	for _, s := range c.Sources {
		needs.Inputs = append(needs.Inputs, s.Copy.userInputs()...)
	}
	for _, flag := range slices.Sorted(maps.Keys(c.Dirs)) {
		needs.Inputs = append(needs.Inputs, plan.UserInput(flag))
	}
	if c.Wheel != nil {
		needs.Inputs = append(needs.Inputs, plan.UserInput(spec.WheelInput))
	}
	return needs
}

// Commands implements plan.Step.
func (c *Compare) Commands(context.Context, *plan.DryRun) (plan.Script, error) {
	return plan.Script{Comment: "compare the target's files with the manifest of " + c.Output}, nil
}

// Run implements plan.Step.
func (c *Compare) Run(ctx context.Context, env plan.Env, _ *proc.Log) error {
	for _, s := range c.Sources {
		if err := c.compareSource(env, s.Copy, s.Recorded); err != nil {
			return err
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(c.Dirs)) {
		sum, err := source.Hash(ctx, env.Path(plan.UserInput(flag)))
		if err != nil || sum != c.Dirs[flag] {
			return c.refuse(err, "other files in "+flag)
		}
	}
	if c.Wheel != nil {
		sum, err := ctxio.SHA256(ctx, env.Path(plan.UserInput(spec.WheelInput), plan.UserInputFile))
		if err != nil || sum != *c.Wheel {
			return c.refuse(err, "another wheel")
		}
	}
	return nil
}

func (c *Compare) compareSource(env plan.Env, today *Copy, recorded manifest.Source) (err error) {
	if !today.FromRepo {
		copied, err := today.snapshot(env)
		if err != nil || copied.SHA256 != recorded.SHA256 {
			return c.refuse(err, "other files in the source of "+recorded.Name)
		}
	}
	var patches patch.Set
	if today.Patches != nil {
		patches, err = today.Patches.load(env, today.Engine)
	}
	isSame := func(p patch.Patch, r manifest.Patch) bool { return p.SHA256() == r.SHA256 }
	if err != nil || !slices.EqualFunc(patches.Patches, recorded.Patches, isSame) {
		return c.refuse(err, "other patches")
	}
	var webUI source.Copy
	if today.WebUI != nil {
		webUI, err = snapshotWebUI(env, env.Path("src", today.Engine+"-web-ui"))
	}
	if err != nil || webUI.SHA256 != recorded.WebUI {
		return c.refuse(err, "another web UI")
	}
	return nil
}

// refuse returns the error of reading an input, or else says how the input differs.
func (c *Compare) refuse(err error, difference string) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("%s was built with %s than the target has now: build it again", c.Output, difference)
}
