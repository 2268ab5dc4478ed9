package cmake

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// CommandLines lists the shell commands that build the targets.
func (b Build) CommandLines(ctx context.Context, targets []string) ([]string, error) {
	args := append([]string{b.Ninja, "-C", b.Dir, "-t", "commands"}, targets...)
	listing, err := proc.Command{Env: b.Env, Args: args}.Output(ctx)
	return strings.Split(listing, "\n"), err
}

var objectDir = regexp.MustCompile(`(?:^|/)CMakeFiles/([^/]+)\.dir/`)

// GeneratorsOf returns the Ninja targets that generate whatever must exist before the objects are compiled.
func GeneratorsOf(objects []string) []string {
	var targets []string
	for _, object := range objects {
		if match := objectDir.FindStringSubmatch(object); match != nil {
			targets = append(targets, "cmake_object_order_depends_target_"+match[1])
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// CompileInOrder is Compile, but starts the objects in their order, before any other command that is ready.
func (b Build) CompileInOrder(ctx context.Context, targets, objects []string, jobs int, log *proc.Log) error {
	const manifest = "kiln-order.ninja"
	text, last, err := b.writeChain(objects)
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(b.Dir, manifest), []byte(text)); err != nil {
		return err
	}
	return Run(ctx, b.CompileCommand(slices.Concat([]string{"-f", manifest, last}, targets), jobs), log)
}

var escapeForNinja = strings.NewReplacer("$", "$$", " ", "$ ", ":", "$:").Replace

// writeChain returns a Ninja manifest that adds a chain of stamp files to the project's manifest, and the chain's last
// stamp.
//
// Ninja has no priorities. From version 1.12, it first starts the command with the longest chain of commands after it.
// So the first object gets the whole chain after it, and each later object one stamp less. The stamps already exist, so
// their commands never run.
func (b Build) writeChain(objects []string) (text, last string, err error) {
	// The chain ends in this many stamps, to outweigh the project's own chains of libraries.
	const tail = 16
	var manifest strings.Builder
	manifest.WriteString("include build.ninja\nrule kiln_order\n  command = :\n  generator = 1\n")
	for i := range len(objects) + tail {
		inputs := last
		if i < len(objects) {
			inputs += " " + escapeForNinja(objects[i])
		}
		last = fmt.Sprint("kiln-order/", i)
		fmt.Fprintf(&manifest, "build %s: kiln_order", last)
		if inputs != "" {
			manifest.WriteString(" || " + inputs)
		}
		manifest.WriteString("\n")
		if err := files.Write(filepath.Join(b.Dir, last), nil); err != nil {
			return "", "", err
		}
	}
	return manifest.String(), last, nil
}
