package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
)

const (
	originFile  = "origin.json"
	maxNameFile = "length.json"
)

// Resolve pins a ref to the commit that it points to now.
type Resolve struct {
	Engine string `json:"engine"`
	Repo   string `json:"repo"`
	Ref    string `json:"ref"`
	// Commit, if set, is what the ref pointed to in the build that is being repeated.
	Commit string `json:"commit,omitempty"`
}

// Moves reports whether a later run can give another answer.
func (r *Resolve) Moves() bool { return !source.IsCommit(cmp.Or(r.Commit, r.Ref)) }

func (r *Resolve) run(ctx context.Context, env Env, log *proc.Log) error {
	commit, err := env.git(r.Engine, log).Resolve(ctx, r.Repo, cmp.Or(r.Commit, r.Ref))
	if err != nil {
		return err
	}
	log.Printf("%s of %s is %s", r.Ref, r.Repo, commit)
	origin := source.Origin{Name: recipe.Get(r.Engine).Title, Repo: r.Repo, Ref: r.Ref, Commit: commit}
	return files.WriteJSON(env.path(Pin(r.Engine), originFile), origin)
}

// Checkout makes the build's private copy of a source, from its Pin or from the Given directory, and checks it.
type Checkout struct {
	Engine   string          `json:"engine"`
	Pinned   bool            `json:"pinned"`
	Settings recipe.Settings `json:"settings"`
	// Built says that the source is built as an engine, and GivesGGML that GGMLSource is taken from it.
	Built     bool `json:"built"`
	GivesGGML bool `json:"givesGGML"`
	// SHA256, if set, is the hash that the Given directory must have.
	SHA256 string `json:"sha256,omitempty"`
}

func checkHash(what, got, recorded string) error {
	if recorded != "" && got != recorded {
		return fmt.Errorf("this %s has the hash %s, and the manifest records %.64q: give the one that the original was built from", what, got, recorded)
	}
	return nil
}

func (c *Checkout) dir(env Env) string {
	if c.Engine == recipe.GGML.Name {
		// Its ggml may be the whole of it or a directory in it, so it is taken from there like any engine's.
		return env.path("src", "ggml-checkout")
	}
	return env.path(Source(c.Engine))
}

func (c *Checkout) run(ctx context.Context, env Env, log *proc.Log) error {
	origin, leftOut, err := c.copy(ctx, env, log)
	if err != nil {
		return err
	}
	if err := checkHash("directory", origin.SHA256, c.SHA256); err != nil {
		return err
	}
	pointers, err := source.LFSPointers(c.dir(env))
	if err != nil {
		return err
	}
	var gaps []string
	for _, name := range firstFew(pointers) {
		gaps = append(gaps, fmt.Sprintf("%q is only a Git LFS pointer: if the build needs it, "+
			"run `git lfs pull` in a checkout and give that as the source", name))
	}
	for _, entry := range firstFew(leftOut) {
		gaps = append(gaps, "the copy leaves out "+entry)
	}
	if err := c.check(env); err != nil {
		return errors.Join(err, joinLines(gaps))
	}
	for _, gap := range gaps {
		log.Printf("%s", gap)
	}
	if err := writeSubmoduleLicences(env, c.Engine, c.dir(env), origin); err != nil {
		return err
	}
	return files.WriteJSON(env.path(Origin(c.Engine), originFile), origin)
}

func firstFew(lines []string) []string { return lines[:min(len(lines), 20)] }

func joinLines(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}

// check refuses a copy that cannot be built, and takes from it what ggml's stage needs.
func (c *Checkout) check(env Env) error {
	r, dst := recipe.Get(c.Engine), c.dir(env)
	fsys := os.DirFS(dst)
	if r.Sparse != nil && !r.InDir(files.In(fsys)) {
		return fmt.Errorf("this commit has no %s in %s: give a repository and ref of the monorepo, or check the source out and pass it as --source", r.Title, r.Dir)
	}
	if err := r.Recognize(files.In(fsys)); err != nil {
		return err
	}
	if c.Built {
		if err := r.Check(fsys, c.Settings); err != nil {
			return err
		}
	}
	if c.GivesGGML {
		settings := recipe.Settings{Target: c.Settings.Target}
		if r == recipe.GGML {
			settings.Programs = c.Settings.Programs
		}
		if err := takeGGML(dst, env.path(GGMLSource), settings); err != nil {
			return err
		}
	}
	if r.MaxName != nil {
		length, err := r.MaxName(fsys)
		if err != nil {
			return err
		}
		return files.WriteJSON(env.path(MaxName, maxNameFile), length)
	}
	return nil
}

func (c *Checkout) copy(ctx context.Context, env Env, log *proc.Log) (source.Origin, []string, error) {
	if c.Pinned {
		origin, err := c.fetch(ctx, env, log)
		return origin, nil, err
	}
	copied, err := c.snapshot(env, source.Ignored)
	if err == nil && c.SHA256 != "" && copied.SHA256 != c.SHA256 {
		// The manifest may be from the first release, which left out less.
		if err := os.RemoveAll(c.dir(env)); err != nil {
			return source.Origin{}, nil, err
		}
		copied, err = c.snapshot(env, source.FirstIgnored)
	}
	return source.Origin{Name: recipe.Get(c.Engine).Title, SHA256: copied.SHA256}, copied.LeftOut, err
}

func (c *Checkout) snapshot(env Env, ignored []string) (source.Copy, error) {
	r, given, dst := recipe.Get(c.Engine), env.path(Given(c.Engine)), c.dir(env)
	switch {
	case r.Sparse == nil:
		return source.Snapshot(given, dst, ignored)
	case r.InDir(files.In(os.DirFS(given))):
		return source.Snapshot(given, dst, ignored, r.Sparse...)
	}
	return source.Snapshot(given, filepath.Join(dst, r.Dir), ignored)
}

func (c *Checkout) fetch(ctx context.Context, env Env, log *proc.Log) (source.Origin, error) {
	r, git := recipe.Get(c.Engine), env.git(c.Engine, log)
	origin, err := files.ReadJSON[source.Origin](env.path(Pin(c.Engine), originFile))
	if err != nil {
		return origin, err
	}
	origin.Submodules, err = git.Checkout(ctx, origin.Repo, origin.Commit, c.dir(env), func(dir string) bool {
		return r.Submodule != nil && r.Submodule(c.Settings, dir)
	})
	if err != nil {
		return origin, err
	}
	origin.Commit, err = git.Peel(ctx, origin.Repo, origin.Commit)
	return origin, err
}

// takeGGML takes ggml out of a checkout, to the same place whichever engine it came from.
func takeGGML(checkout, dst string, settings recipe.Settings) error {
	fsys, from := os.DirFS(checkout), checkout
	if !files.Exists(fsys, recipe.GGMLHeader) {
		from = filepath.Join(checkout, "ggml")
	}
	if recipe.GGML.Recognize(files.In(os.DirFS(from))) != nil {
		return errors.New("it has no ggml in its ggml directory: if that is a submodule, run `git submodule update --init ggml`")
	}
	if err := recipe.GGML.Check(os.DirFS(from), settings); err != nil {
		return err
	}
	if err := source.Share(from, dst); err != nil {
		return err
	}
	// A copy of ggml inside an engine has no licence file, and is covered by the engine's.
	if !files.Exists(os.DirFS(dst), "LICENSE") && files.Exists(fsys, "LICENSE") {
		return files.Copy(filepath.Join(dst, "LICENSE"), fsys, "LICENSE")
	}
	return nil
}

// ReadOrigin says where a source that has been checked out came from.
func ReadOrigin(env Env, engine string) (source.Origin, error) {
	return files.ReadJSON[source.Origin](env.path(Origin(engine), originFile))
}

func readOrigins(env Env, engines []string) ([]source.Origin, error) {
	origins := []source.Origin{}
	for _, engine := range engines {
		origin, err := ReadOrigin(env, engine)
		if err != nil {
			return nil, err
		}
		origins = append(origins, origin)
	}
	return origins, nil
}
