package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dagger/kiln/internal/audit"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
	"dagger/kiln/internal/stage"
)

type reproduce struct {
	build
	yes bool
}

func reproduceCommand() *cobra.Command {
	var r reproduce
	cmd := &cobra.Command{
		Use: "reproduce MANIFEST", Args: cobra.ExactArgs(1), RunE: r.reproduce,
		Short: "Build again with a manifest's commits, flags and locks, and say whether the files are identical",
		Example: `  kiln reproduce out/share/kiln/manifest.json
  kiln reproduce manifest.json --source ../llama.cpp --yes -o again`,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&r.yes, "yes", false, "Trust the manifest: fetch, install and pass on what it names, which can run any code.")
	flags.BoolVar(&r.ccache.Recompile, "no-cache", false, "Compile every file again, and trust no cached object or step.")
	flags.StringVarP(&r.output.Path, "output", "o", "", "A directory in which to keep the rebuild.")
	addForceFlag(flags, &r.output)
	again := func(s *sourceFlags, flag, help string) {
		r.sources = append(r.sources, s)
		flags.StringVar(&s.dir, flag, "", help)
	}
	again(&sourceFlags{name: request.OnlySource}, "source", "The directory with the source of the original, if it was built from one.")
	for _, engine := range recipe.Engines {
		again(&sourceFlags{name: engine.Name}, request.FlagPrefix(request.Stack, engine)+"source", "The same for the source of "+engine.Title+" in a stack.")
	}
	again(&sourceFlags{name: stage.MacOSSDK}, stage.MacOSSDK, "Apple's SDK, if the original was built with one.")
	again(&sourceFlags{name: stage.GivenWheel, file: stage.WheelFile}, stage.GivenWheel, "The wheel, if the original libtorch was taken from one.")
	again(&sourceFlags{name: stage.Wheelhouse}, stage.Wheelhouse, "The directory of wheels, if the original was built with one.")
	addROCmPathFlag(flags, &r.options)
	flags.StringVar(&r.options.MPI, "mpi", "", "The builder's directory with Open MPI, if the original linked one.")
	addJobsFlag(flags, &r.options)
	addCcacheFlags(flags, &r.ccache)
	return cmd
}

func (b *reproduce) reproduce(cmd *cobra.Command, args []string) error {
	path := args[0]
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, manifest.Path)
	}
	original, err := manifest.ReadFile(path)
	if err != nil {
		return err
	}
	var given []*sourceFlags
	for _, source := range b.sources {
		if source.name = request.EngineOf(source.name, original); source.dir != "" {
			given = append(given, source)
		}
	}
	r, problems := request.Replay(original, onThisMachine(b.options, given...))
	if b.output.Path != "" {
		problems.Add("-o", b.checkOutput())
	}
	if err := problems.Err(); err != nil {
		return errors.New(audit.Printable(err.Error()))
	}
	if note := original.VersionNote(); note != "" {
		fmt.Fprintln(os.Stderr, "note:", audit.Printable(note))
	}
	// Before the toolchain is looked at, since that can already run a compiler which the manifest names.
	if err := b.confirm(cmd, r); err != nil {
		return err
	}
	env := b.checkMachine(cmd.Context(), r, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return b.execute(cmd.Context(), r, env, func(tree string) error { return b.compare(original, tree) })
}

// compare reports whether the rebuild in tree is identical, and keeps it unless it would replace another original.
func (b *reproduce) compare(original manifest.Manifest, tree string) error {
	rebuilt, err := manifest.Read(tree)
	if err != nil {
		return err
	}
	switch {
	case b.output.Path == "":
	case b.outputHolds(original) && !slices.Equal(original.Files, rebuilt.Files):
		fmt.Fprintf(os.Stderr, "kept     the original in %s: name another -o to keep the rebuild\n", b.output.Path)
	default:
		if err := b.write(tree); err != nil {
			return err
		}
	}
	if err := original.Compare(rebuilt); err != nil {
		return errors.New(audit.Printable(err.Error()))
	}
	fmt.Println(manifest.Identical)
	return nil
}

func (b *reproduce) outputHolds(original manifest.Manifest) bool {
	there, err := manifest.Read(b.output.Path)
	return err == nil && slices.Equal(there.Files, original.Files)
}

func (b *reproduce) confirm(cmd *cobra.Command, r *request.Request) error {
	text, trusts := r.Disclose()
	fmt.Fprint(os.Stderr, audit.Printable(text))
	if !trusts || b.yes {
		return nil
	}
	fmt.Fprint(os.Stderr, "That can run any code on this machine. Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case line := <-answer:
		if line == "y" || line == "yes" {
			return nil
		}
	}
	fmt.Fprintln(os.Stderr)
	return errors.New("nothing was fetched or run: if you trust the manifest, add --yes")
}
