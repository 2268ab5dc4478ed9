// Package checkout has the steps that get the sources and check them, before anything is compiled.
package checkout

import (
	"cmp"
	"context"
	"time"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/source"
)

// Pin resolves a ref to the commit that the ref points to now.
type Pin struct {
	Engine string `json:"engine"`
	Repo   string `json:"repo"`
	Ref    string `json:"ref"`
	// Commit, if set, is what the ref pointed to in the build that is being reproduced.
	Commit string `json:"commit,omitempty"`
}

// Name implements plan.Step.
func (p *Pin) Name() string { return p.Engine + " ref" }

// moves reports whether a later run can give another commit.
func (p *Pin) moves() bool { return !source.IsCommit(cmp.Or(p.Commit, p.Ref)) }

// Needs implements plan.Step.
func (p *Pin) Needs() plan.Needs {
	return plan.Needs{
		Outputs: []string{plan.Pin(p.Engine)}, Early: true, Git: true, Repositories: true, Uncached: p.moves(),
	}
}

// Run implements plan.Step.
func (p *Pin) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	commit, err := newGit(env, p.Engine, log).Resolve(ctx, p.Repo, cmp.Or(p.Commit, p.Ref))
	if err != nil {
		return err
	}
	log.Printf("%s of %s is %s", p.Ref, p.Repo, commit)
	origin := source.Origin{Name: title(p.Engine), Repo: p.Repo, Ref: p.Ref, Commit: commit}
	return files.WriteJSON(env.Path(plan.Pin(p.Engine), originFile), origin)
}

// Commands implements plan.Step.
func (p *Pin) Commands(_ context.Context, dry *plan.DryRun) (plan.Script, error) {
	if !p.moves() {
		dry.Origins[p.Engine] = source.Origin{Repo: p.Repo, Ref: p.Ref, Commit: cmp.Or(p.Commit, p.Ref)}
		return plan.Script{Comment: "a commit, which needs no look-up"}, nil
	}
	dry.Origins[p.Engine] = source.Origin{Repo: p.Repo, Ref: p.Ref, Commit: plan.UnknownCommit}
	return plan.Script{
		Comment:  "look up " + plan.UnknownCommit,
		Commands: []proc.Command{gitCommand(source.ResolveArgs(p.Repo, p.Ref))},
	}, nil
}

func newGit(env plan.Env, engine string, log *proc.Log) source.Git {
	return source.Git{
		Cache:       env.Cache.Git(),
		Sparse:      registry.Engines.Get(engine).Upstream().Sparse,
		Credentials: env.Credentials,
		FirstDelay:  time.Second,
		Log:         log,
	}
}

func gitCommand(args []string) proc.Command {
	return proc.Command{Args: append([]string{"git"}, args...)}
}
