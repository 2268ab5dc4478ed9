package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/pack"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/version"
)

func reproduceCommand() *cobra.Command {
	var call spec.Call
	cmd := newCommand(replay.Command, &call, func(ctx context.Context) error {
		if err := run.Reproduce(ctx, local{}, call); err != nil {
			return err
		}
		fmt.Println(manifest.Identical)
		return nil
	})
	addCcacheFlags(cmd.Flags(), &call.Run.Ccache)
	return cmd
}

// ReadOriginal takes an output, a package, or a manifest inside or outside its output.
func (local) ReadOriginal(ctx context.Context, options spec.Run) (m manifest.Manifest, altered []string, err error) {
	given := filepath.Clean(string(options.Reproduce.Manifest))
	if dir, isInPlace := strings.CutSuffix(given, manifest.Path); isInPlace && hasOutput(filepath.Clean(dir)) {
		given = filepath.Clean(dir)
	}
	if !thisMachine.Contains(spec.Directory(given), ".") && !pack.IsNamedLikeOne(given) {
		m, err = manifest.ReadFile(given)
		return m, nil, err
	}
	scratch, err := os.MkdirTemp("", "kiln-reproduce-")
	if err != nil {
		return m, nil, err
	}
	defer os.RemoveAll(scratch)
	dir, err := pack.Open(ctx, given, filepath.Join(scratch, "package"))
	if err != nil {
		return m, nil, err
	}
	if m, err = manifest.Read(dir); err != nil {
		return m, nil, err
	}
	_, altered, err = manifest.Actual(ctx, dir, m)
	return m, altered, err
}

// hasOutput tells an output from a directory that only keeps a manifest.
func hasOutput(dir string) bool {
	m, err := manifest.Read(dir)
	return err == nil && slices.ContainsFunc(m.Files, func(file manifest.File) bool {
		return file.Path != manifest.SBOMPath && files.Exists(os.DirFS(dir), file.Path)
	})
}

// Rebuild keeps the rebuild in -o, unless the rebuild differs and would replace the original.
func (local) Rebuild(ctx context.Context, job run.Job) (rebuilt manifest.Manifest, err error) {
	var problems spec.Problems
	r := newRunner(job, &problems)
	checkPrograms(ctx, job.Build, r.env, &problems)
	if err := problems.Err(); err != nil {
		return rebuilt, err
	}
	err = r.withSources(ctx, func(remaining plan.Graph) error {
		tree, err := r.finish(ctx, remaining)
		if err != nil {
			return err
		}
		rebuilt, err = manifest.Read(tree)
		switch {
		case err != nil || r.output.Path == "":
			return err
		case holds(r.output.Path, *job.Original) && !slices.Equal(job.Original.Files, rebuilt.Files):
			fmt.Fprintf(os.Stderr, "kept     the original in %s: name another -o to keep the rebuild\n", r.output.Path)
			return nil
		}
		return r.write(tree)
	})
	return rebuilt, err
}

func holds(dir string, original manifest.Manifest) bool {
	there, err := manifest.Read(dir)
	return err == nil && slices.Equal(there.Files, original.Files)
}

func (local) Confirm(ctx context.Context, disclosure string, refusal error) error {
	fmt.Fprint(os.Stderr, disclosure, "That can run any code on this machine. Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answer:
		if line == "y" || line == "yes" {
			return nil
		}
	}
	fmt.Fprintln(os.Stderr)
	return refusal
}

// ReproduceWith builds the release from its source, which works for every release and on every machine with Go.
func (local) ReproduceWith(tag string, call spec.Call) string {
	dir := "kiln-" + tag
	return fmt.Sprintf("git clone --branch %s https://github.com/%s %s && go build -C %[3]s ./cmd/kiln && "+
		"%[3]s/kiln reproduce %[4]s", tag, version.Repository, dir, shellquote.Join(replay.Command.Words(call)...))
}
