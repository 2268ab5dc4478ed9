package nodebuild

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/output/npm"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// libraries names the directory of the tree's libraries in a platform's package.
const libraries = "addon"

func findAddon(project *cmake.Project) (*cmake.Target, error) {
	var addons []*cmake.Target
	for _, target := range project.Targets {
		if filepath.Ext(target.File) == ".node" {
			addons = append(addons, target)
		}
	}
	if len(addons) != 1 {
		return nil, fmt.Errorf("the project makes %d files that end in .node, and a package has one: "+
			`give one library the properties PREFIX "" and SUFFIX .node`, len(addons))
	}
	return addons[0], nil
}

func (b *builder) writePackages(ctx context.Context, addon *cmake.Target) error {
	project, err := npm.ReadProject(os.DirFS(b.source()), b.Settings.Wheels.PackageName, b.Settings.Wheels.Version)
	if err != nil {
		return err
	}
	dir, out := filepath.Join(b.Dir, "kiln-package"), tree.PartTree(b.Env.Path(plan.Part(b.Name())))
	if err := b.stage(ctx, dir, project.Name, addon); err != nil {
		return err
	}
	if err := project.WritePlatform(out, dir, filepath.Base(addon.File), b.Target.Platform()); err != nil {
		return err
	}
	names, err := b.listPublished(ctx)
	if err != nil {
		return err
	}
	return project.WriteParent(out, b.source(), names, b.Settings.Wheels.NPMPlatforms)
}

// stage fills dir with the addon, the libraries that it loads and the licences.
func (b *builder) stage(ctx context.Context, dir, name string, addon *cmake.Target) error {
	if err := files.Copy(filepath.Join(dir, filepath.Base(addon.File)), os.DirFS(filepath.Dir(addon.File)),
		filepath.Base(addon.File)); err != nil {
		return err
	}
	if err := tree.CopyLicences(os.DirFS(b.source()), dir); err != nil {
		return err
	}
	t, err := b.OpenTree(ctx, dir)
	if err != nil {
		return err
	}
	if _, err := t.Carry(ctx, pack.Carrier{Dir: dir, Project: name, Libraries: b.LibrariesDir(libraries)}); err != nil {
		return err
	}
	return b.CopyLicences(filepath.Join(dir, "licenses"))
}

// listPublished asks npm which files it would publish. It leaves out an addon from an earlier build.
func (b *builder) listPublished(ctx context.Context) (names []string, err error) {
	listing, err := proc.Command{
		Args: []string{
			filepath.Join(b.node, "bin", "npm"), "pack", "--dry-run", "--json", "--ignore-scripts", "--offline",
			"--no-update-notifier",
		},
		Env: b.environment(), Dir: b.source(),
	}.Output(ctx)
	if err != nil {
		return nil, err
	}
	var packages []struct{ Files []struct{ Path string } }
	if err := json.Unmarshal([]byte(listing), &packages); err != nil || len(packages) != 1 {
		return nil, fmt.Errorf("npm pack did not describe one package: %.200s", listing)
	}
	for _, file := range packages[0].Files {
		if path.Ext(file.Path) != ".node" {
			names = append(names, file.Path)
		}
	}
	return names, nil
}
