package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
)

const maxNameFile = "length.json"

// ReadMaxName returns the GGML_MAX_NAME that an engine's Copy step found.
func ReadMaxName(env plan.Env) (int, error) {
	return files.ReadJSON[int](env.Path(plan.MaxName, maxNameFile))
}

// maxName returns the function that reads the engine's GGML_MAX_NAME, or nil if ggml's default will do.
func (c *Copy) maxName() func(fs.FS) (int, error) {
	recipe := registry.Engines.CMake(c.Engine)
	if recipe == nil || recipe.OnGGML == nil {
		return nil
	}
	return recipe.OnGGML.MaxName
}

// check refuses a copy that cannot be built, and takes from the copy what ggml's step needs.
func (c *Copy) check(env plan.Env) error {
	project, fsys := c.project(), os.DirFS(c.dir(env))
	if project.Sparse != nil && !project.IsInDir(files.In(fsys)) {
		return fmt.Errorf("this commit has no %s in %s: give a repository and ref of the monorepo, "+
			"or check the source out and pass it as --source", project.Title, project.Dir)
	}
	if err := registry.Engines.Recognize(project, files.In(fsys)); err != nil {
		return err
	}
	if c.IsBuilt {
		if err := registry.Engines.Get(c.Engine).Check(fsys, c.Settings); err != nil {
			return err
		}
	}
	if c.ProvidesGGML {
		if err := c.takeGGML(c.dir(env), env.Path(plan.GGMLSource)); err != nil {
			return err
		}
	}
	if c.maxName() == nil {
		return nil
	}
	length, err := c.maxName()(fsys)
	if err != nil {
		return err
	}
	return files.WriteJSON(env.Path(plan.MaxName, maxNameFile), length)
}

// takeGGML copies ggml out of a checkout. dst is the same whichever engine ggml came from, so ccache's objects are too.
func (c *Copy) takeGGML(checkout, dst string) error {
	ggml, fsys, from := registry.Engines.GGML(), os.DirFS(checkout), checkout
	if !files.Exists(fsys, engine.GGMLHeader) {
		from = filepath.Join(checkout, "ggml")
	}
	if registry.Engines.Recognize(&ggml.Project, files.In(os.DirFS(from))) != nil {
		return errors.New("it has no ggml in its ggml directory: " +
			"if that is a submodule, run `git submodule update --init ggml`")
	}
	settings := spec.Settings{Target: c.Settings.Target}
	if c.Engine == ggml.Name {
		settings = c.Settings
	}
	if err := ggml.Check(os.DirFS(from), settings); err != nil {
		return err
	}
	if err := source.Share(from, dst); err != nil {
		return err
	}
	// A copy of ggml inside an engine has no licence file, and is covered by the engine's licence.
	if !files.Exists(os.DirFS(dst), "LICENSE") && files.Exists(fsys, "LICENSE") {
		return files.Copy(filepath.Join(dst, "LICENSE"), fsys, "LICENSE")
	}
	return nil
}
