package plan

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
)

// Packed returns the archive in which a directory travels between containers, or "" if the directory is not packed.
//
// Dagger keys a directory that an exec wrote by that exec, but keys a file by its content. As a directory, ggml's
// source would count as new whenever anything else in the engine's source changed.
func Packed(dir string) string {
	if dir == Tree || strings.HasPrefix(dir, UserInput("")) {
		return ""
	}
	return dir + ".tar"
}

// RunPacked is Run for a container. It unpacks the step's inputs first, and leaves only the packed outputs.
func RunPacked(ctx context.Context, step Step, env Env) error {
	inputs, outputs := packedOnly(step.Needs().Inputs), packedOnly(step.Needs().Outputs)
	for _, dir := range inputs {
		if err := archive.ExtractTar(env.Path(Packed(dir)), env.Path(dir)); err != nil {
			return err
		}
	}
	if env.ShellFile != "" {
		// A step that has a build directory replaces this as it fails.
		if err := files.Write(env.ShellFile, []byte(shellquote.Join("cd", env.Work)+"\n")); err != nil {
			return err
		}
	}
	if err := Run(ctx, step, env); err != nil {
		return err
	}
	for _, dir := range outputs {
		if err := archive.WriteTar(env.Path(Packed(dir)), os.DirFS(env.Path(dir))); err != nil {
			return err
		}
	}
	for _, dir := range slices.Concat(inputs, outputs) {
		if err := os.RemoveAll(env.Path(dir)); err != nil {
			return err
		}
	}
	return nil
}

func packedOnly(dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return Packed(dir) == "" })
}
