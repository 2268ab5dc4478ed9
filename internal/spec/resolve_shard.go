package spec

import (
	"slices"
	"strings"

	"dagger/kiln/internal/compile/jobs"
	"dagger/kiln/internal/input/source"
)

// EstimateFile is the only file of the output of --estimate.
const EstimateFile = "kiln-estimate.json"

// IsPartial reports whether the build gives a cache export or an estimate, in place of its own output.
func (b *Build) IsPartial() bool { return b.Shard != "" || b.Estimate }

// ResolveShard checks --shard and --estimate.
func (r *Resolver) ResolveShard() {
	if r.Shard == "" {
		return
	}
	var err error
	r.OwnShard, err = jobs.ParseShard(r.Shard)
	r.Problems.Add("--shard", err)
	if r.Estimate {
		r.Problems.Addf("--estimate", "an estimate is for the whole build, so it cannot go with --shard: "+
			"drop one or the other")
	}
	if r.DependsOnBuilderCPU(r.CMakeArgs.List()) {
		r.Notify("this build is for the builder's CPU, so only a machine with the same CPU can use the whole shard")
	}
}

// ResolveCommits gives the checkouts the commits of --commits. engineNamed turns an engine's other names into its name.
func (r *Resolver) ResolveCommits(engineNamed func(string) string) {
	const flag = "--commits"
	for _, item := range r.Commits {
		name, commit, _ := strings.Cut(item, "=")
		i := slices.IndexFunc(r.Checkouts, func(c Checkout) bool { return c.Engine == engineNamed(name) })
		switch {
		case !source.IsCommit(commit):
			r.Problems.Addf(flag, "%.120q is not ENGINE=COMMIT: give all 40 digits of the commit, as in %s=COMMIT",
				item, r.Checkouts[0].Engine)
		case i < 0 || r.Checkouts[i].Repo == "":
			r.Problems.Addf(flag, "this build takes no %.64q from a repository: drop that item", name)
		case r.Checkouts[i].Chosen != "" && r.Checkouts[i].Chosen != commit:
			r.Problems.Addf(flag, "%s has two commits: drop one or the other", name)
		case source.IsCommit(r.Checkouts[i].Ref) && r.Checkouts[i].Ref != commit:
			r.Problems.Addf(flag, "the ref of %s is another commit, %s: drop one or the other",
				name, r.Checkouts[i].Ref)
		default:
			r.Checkouts[i].Chosen = commit
		}
	}
}
