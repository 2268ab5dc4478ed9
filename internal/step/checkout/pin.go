// Package checkout has the steps that get the sources and check them, before anything is compiled.
package checkout

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"time"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// Pin resolves a ref to the commit that the ref points to now.
type Pin struct {
	Engine string `json:"engine"`
	Repo   string `json:"repo"`
	Ref    string `json:"ref"`
	// Commit, if set, is what the ref pointed to according to a manifest or a lock, and Tags has its tags then.
	Commit string   `json:"commit,omitempty"`
	Tags   []string `json:"tags,omitempty"`
	// RecordedAs is as in source.Origin.
	RecordedAs string `json:"recordedAs,omitempty"`
	// Chosen, if set, is the commit that the user gave for the ref. Its tags are still looked up.
	Chosen string `json:"chosen,omitempty"`
}

// Name implements plan.Step.
func (p *Pin) Name() string { return p.Engine + " ref" }

// target is what the step resolves.
func (p *Pin) target() string { return cmp.Or(p.Commit, p.Chosen, p.Ref) }

// moves reports whether a later run can give another commit.
func (p *Pin) moves() bool { return !source.IsCommit(p.target()) }

// versionTags returns the pattern of the tags to look up, or nil.
func (p *Pin) versionTags() *regexp.Regexp {
	if p.Commit != "" {
		return nil
	}
	return registry.Engines.Get(p.Engine).Upstream().VersionTags
}

// Needs implements plan.Step.
func (p *Pin) Needs() plan.Needs {
	return plan.Needs{
		Outputs: []string{plan.Pin(p.Engine)}, Early: true, Git: true, Repositories: true,
		Uncached: p.moves() || p.versionTags() != nil,
	}
}

// Run implements plan.Step.
func (p *Pin) Run(ctx context.Context, env plan.Env, log *proc.Log) error {
	origin, err := p.LookUp(ctx, env, log, source.OrLastAnswer)
	if err != nil {
		return err
	}
	return files.WriteJSON(env.Path(plan.Pin(p.Engine), originFile), origin)
}

// LookUp returns the commit and its tags. It needs no work directory.
func (p *Pin) LookUp(ctx context.Context, env plan.Env, log *proc.Log, f source.Freshness) (source.Origin, error) {
	git := newGit(env, p.Engine, log)
	target, err := p.followRelease(ctx, git)
	if err != nil {
		return source.Origin{}, err
	}
	commit, err := git.Resolve(ctx, p.Repo, target)
	if err != nil {
		return source.Origin{}, err
	}
	if target != p.target() {
		log.Printf("the newest release is %s", path.Base(target))
	}
	log.Printf("%s of %s is %s", p.Ref, p.Repo, commit)
	origin := source.Origin{Name: title(p.Engine), Repo: p.Repo, Ref: p.Ref, Commit: commit, Tags: p.Tags}
	origin.RecordedAs = p.RecordedAs
	if pattern := p.versionTags(); pattern != nil {
		origin.Tags, err = git.Tags(ctx, p.Repo, commit, pattern, f)
	}
	if err == nil && p.Chosen != "" && p.Commit == "" {
		err = git.CheckTag(ctx, p.Repo, p.Ref, commit, origin.Tags)
	}
	return origin, err
}

// followRelease returns target, with the newest tag in place of source.LatestRelease.
func (p *Pin) followRelease(ctx context.Context, git source.Git) (string, error) {
	switch {
	case p.target() != source.LatestRelease:
		return p.target(), nil
	case p.versionTags() == nil:
		return "", fmt.Errorf("kiln does not know which tags of %s are releases: name a tag", title(p.Engine))
	}
	return git.NewestTag(ctx, p.Repo, p.versionTags())
}

// Commands implements plan.Step.
func (p *Pin) Commands(_ context.Context, dry *plan.DryRun) (plan.Script, error) {
	origin := source.Origin{Repo: p.Repo, Ref: p.Ref, Commit: p.target(), Tags: p.Tags}
	script := plan.Script{Comment: "a commit, which needs no look-up"}
	if p.moves() {
		origin.Commit = plan.UnknownCommit
		script.Comment = "look up " + plan.UnknownCommit
		ref := p.Ref
		if ref == source.LatestRelease {
			ref = "TAG"
			script.Comment = "find the newest release's " + ref + "; " + script.Comment
			script.Commands = append(script.Commands, gitCommand(source.TagsArgs(p.Repo)))
		}
		script.Commands = append(script.Commands, gitCommand(source.ResolveArgs(p.Repo, ref)))
	}
	if p.versionTags() != nil {
		script.Comment += "; list the commit's tags, for the version"
		script.Commands = append(script.Commands, gitCommand(source.TagsArgs(p.Repo)))
	}
	dry.Origins[p.Engine] = origin
	return script, nil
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
