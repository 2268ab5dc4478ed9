package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/patch"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/proc"
)

// Patches describes the user's patches for one source.
type Patches struct {
	// Inputs counts the directories and files that the user gave.
	Inputs int `json:"inputs"`
	// Recorded, if set, lists the patches that those must be.
	Recorded []manifest.Patch `json:"recorded,omitempty"`
}

func (p *Patches) inputs(engine string) []string {
	var dirs []string
	for i := range p.Inputs {
		dirs = append(dirs, plan.UserInput(spec.ListItem(spec.PatchInput(engine), i)))
	}
	return dirs
}

func (p *Patches) load(env plan.Env, engine string) (patch.Set, error) {
	var paths []string
	for _, input := range p.inputs(engine) {
		path := env.Path(input)
		// The command line links to the user's file, whose name is the patch's name.
		if target, err := os.Readlink(path); err == nil {
			path = filepath.Clean(target)
		}
		paths = append(paths, path)
	}
	return patch.Load(paths...)
}

// applyPatches patches the copy, and returns the patches for the manifest.
func (c *Copy) applyPatches(ctx context.Context, env plan.Env, log *proc.Log) ([]manifest.Patch, error) {
	set, err := c.Patches.load(env, c.Engine)
	if err != nil {
		return nil, err
	}
	for _, entry := range set.Skipped {
		log.Printf("skipped %s", entry)
	}
	var records []manifest.Patch
	for _, p := range set.Patches {
		records = append(records, manifest.Patch{Name: p.Name, SHA256: p.SHA256()})
	}
	if err := c.Patches.checkRecorded(records); err != nil {
		return nil, err
	}
	for _, p := range set.Patches {
		changed, err := p.Apply(ctx, c.dir(env))
		if err != nil {
			return nil, err
		}
		if err := c.checkPatchedFiles(p, changed); err != nil {
			return nil, err
		}
		log.Printf("applied %s", p.Name)
	}
	return records, nil
}

func (p *Patches) checkRecorded(given []manifest.Patch) error {
	if p.Recorded == nil || slices.Equal(p.Recorded, given) {
		return nil
	}
	message := "these are not the original's patches: give these files, in this order"
	for _, recorded := range p.Recorded {
		message += fmt.Sprintf("\n%.120q with the hash %.64q", recorded.Name, recorded.SHA256)
	}
	return errors.New(message)
}

// checkPatchedFiles refuses a change that the build would not use.
func (c *Copy) checkPatchedFiles(p patch.Patch, names []string) error {
	for _, name := range names {
		if c.WebUI != nil && strings.HasPrefix(name, c.WebUI.Dir+"/") {
			return fmt.Errorf("the patch %s changes %s, which --web-ui replaces: drop one or the other", p.Name, name)
		}
	}
	recipe := registry.Engines.CMake(c.Engine)
	if c.ProvidesGGML || recipe == nil || recipe.OnGGML == nil {
		return nil
	}
	for _, name := range names {
		if strings.HasPrefix(name, "ggml/") {
			provider := registry.Engines.OnGGML()[0].Title
			return fmt.Errorf("the patch %s changes %s, but a stack's ggml comes from %s: "+
				"move that change to a patch for %[3]s", p.Name, name, provider)
		}
	}
	return nil
}
