package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/toolchain"
)

// These stand for what only a look-up, or the source, could tell.
const (
	unknownChannel = "CHANNEL"
	unknownCommit  = "COMMIT"
	unknownPackage = "PACKAGE"
)

// DryRun returns the commands that the stages would run, as lines of a shell script, with a comment for
// what kiln does itself. It writes nothing and uses no network.
func DryRun(ctx context.Context, stages []Stage, env Env) ([]string, error) {
	var lines []string
	origins := map[string]source.Origin{}
	for _, s := range stages {
		var comment string
		var commands []proc.Command
		var err error
		switch {
		case s.Resolve != nil:
			comment, commands = s.Resolve.dryRun(origins)
		case s.Checkout != nil:
			comment, commands = s.Checkout.dryRun(env, origins[s.Checkout.Engine])
		case s.Versions != nil:
			comment = "check that llama.cpp's ggml has every name that the engine uses"
		case s.Compile != nil:
			comment = "configure, compile and stage"
			commands, err = s.Compile.dryRun(ctx, env, origins[s.Compile.Engine])
		case s.HostTools != nil:
			comment = "build the programs that the cross build runs"
			commands, err = s.HostTools.dryRun(ctx, env)
		case s.Wheels != nil:
			comment = "copy the source, then build and repair each " + unknownPackage + " of it"
			commands, err = s.Wheels.dryRun(ctx, env)
		case s.Download != nil:
			comment = "get the published packages, and pin them in " + requirementsFile
			commands = []proc.Command{pip(env, s.Download.venv(env), &s.Download.Wheels).Command(s.Download.args(env)...)}
		case s.Collect != nil:
			comment = "gather the wheels, or zip libtorch from one; write the SBOM and the manifest, and audit"
		case s.Assemble != nil:
			comment = "join the engines' files, add run-time libraries, write the SBOM and the manifest, and audit"
		}
		if err != nil {
			return nil, &Error{Stage: s.Name, Err: err}
		}
		lines = append(lines, fmt.Sprintf("# %s: %s", s.Name, comment))
		for _, command := range commands {
			lines = append(lines, shellLine(command))
		}
	}
	return lines, nil
}

// shellLine pipes the command's input to it, if it has any.
func shellLine(command proc.Command) string {
	if command.Stdin == "" {
		return command.String()
	}
	printf := proc.Command{Args: append([]string{"printf", `%s\n`}, strings.Split(command.Stdin, "\n")...)}
	return printf.String() + " | " + command.String()
}

func git(args []string) proc.Command { return proc.Command{Args: append([]string{"git"}, args...)} }

func (r *Resolve) dryRun(origins map[string]source.Origin) (string, []proc.Command) {
	if !r.Moves() {
		origins[r.Engine] = source.Origin{Repo: r.Repo, Ref: r.Ref, Commit: r.Ref}
		return "a commit, which needs no look-up", nil
	}
	origins[r.Engine] = source.Origin{Repo: r.Repo, Ref: r.Ref, Commit: unknownCommit}
	return "look up " + unknownCommit, []proc.Command{git(source.ResolveArgs(r.Repo, r.Ref))}
}

func (c *Checkout) dryRun(env Env, origin source.Origin) (string, []proc.Command) {
	if !c.Pinned {
		return "copy the directory to " + c.dir(env), nil
	}
	g := env.git(c.Engine, nil)
	return "fetch the commit unless it is cached, and check it out; likewise each submodule that the build reads",
		[]proc.Command{git(g.FetchArgs(origin.Repo, origin.Commit)), git(g.CheckoutArgs(origin.Repo, origin.Commit, c.dir(env)))}
}

func (c *Compile) dryRun(ctx context.Context, env Env, origin source.Origin) ([]proc.Command, error) {
	b, err := c.locate(ctx, env)
	if err != nil {
		return nil, err
	}
	b.origin = origin
	var commands []proc.Command
	if !b.Toolchain.Pinned() {
		if err := b.settleArchs(ctx); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(recipe.Engines, b.recipe) {
		commands = installCommands(b.tools.Missing())
	}
	build := b.cmake()
	if b.recipe == recipe.ROCSHMEM {
		return append(commands, build.ConfigureCommand(), build.CompileCommand(nil, b.jobs), build.InstallCommand("")), nil
	}
	var targets []string
	for _, library := range b.recipe.Libraries(b.Settings) {
		if !library.Optional {
			targets = append(targets, library.Name)
		}
	}
	return append(commands, build.ConfigureCommand(), build.CompileCommand(append(targets, b.Settings.Programs...), b.jobs)), nil
}

func installCommands(sets []toolchain.Packages) (commands []proc.Command) {
	for _, packages := range sets {
		if !packages.Installed() {
			commands = append(commands, proc.Command{
				Args:  packages.Lock.CreateArgs(packages.Prefix),
				Stdin: packages.Lock.ExplicitList(unknownChannel),
			})
		}
	}
	return commands
}

func (h HostTools) dryRun(ctx context.Context, env Env) ([]proc.Command, error) {
	w, err := h.locate(ctx, env)
	commands := installCommands(w.tools.Missing())
	for _, tool := range recipe.PyTorchHostTools {
		build := hostBuild(w, tool, tool.Dirs[0])
		commands = append(commands, build.ConfigureCommand(), build.CompileCommand(tool.Programs, w.jobs))
	}
	return commands, err
}

func (w *Wheels) dryRun(ctx context.Context, env Env) ([]proc.Command, error) {
	b, err := w.locate(ctx, env)
	if err != nil {
		return nil, err
	}
	p := recipe.Package{Dir: unknownPackage}
	commands := append(installCommands(append(b.tools.Missing(), b.installed...)), b.buildCommand(p, b.in("wheels")))
	if w.Toolchain.Name != toolchain.None {
		commands = append(commands, b.repairer(p).Command(b.in("wheels", unknownPackage+".whl"), b.out()))
	}
	return commands, nil
}
