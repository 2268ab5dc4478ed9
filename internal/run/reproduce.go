package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run/replay"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

var errUntrusted = errors.New("nothing was fetched or run: if you trust the manifest, add --yes")

// Reproduce runs a call of replay.Command. It fails unless the build gives the files that the manifest lists, and the
// output, if the call has one, still has those files.
func Reproduce(ctx context.Context, front FrontEnd, call spec.Call) error {
	original, altered, err := front.ReadOriginal(ctx, call.Run)
	if err != nil {
		return err
	}
	err = rebuild(ctx, front, call, original)
	if err == nil && altered != nil {
		return errors.New("the rebuild matches the manifest, but the output that you gave does not\n  " +
			audit.Printable(strings.Join(altered, "\n  ")))
	}
	if err == nil {
		return nil
	}
	// The manifest is untrusted, and a message can quote it.
	message := audit.Printable(err.Error())
	if !errors.Is(err, errUntrusted) && original.Kiln != version.Number {
		message += "\n" + otherVersionHint(front, call, cmp.Or(original.Kiln, "0.1.0"))
	}
	return errors.New(message)
}

// ReadManifest reads one of the user's manifests.
func ReadManifest(ctx context.Context, front FrontEnd, path string) (manifest.Manifest, error) {
	in, err := front.Open(ctx, path, manifest.MaxSize)
	if err != nil {
		return manifest.Manifest{}, fmt.Errorf("%w: give the output of a build by kiln", err)
	}
	defer in.Close()
	m, err := manifest.Decode(in)
	if err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func rebuild(ctx context.Context, front FrontEnd, call spec.Call, original manifest.Manifest) error {
	command, r, problems := replay.Resolve(original, call.Build, front.Host(ctx))
	job := Job{Command: command, Build: r, Run: call.Run, Original: &original}
	if err := slices.Concat(problems, call.Run.Check(), front.Check(ctx, job)).Err(); err != nil {
		return err
	}
	plan.PrintNotices(audit.Printable(original.VersionNote()))
	// The user must agree before kiln looks at the toolchain, which can already run a compiler that the manifest names.
	disclosure := replay.Disclose(r)
	if disclosure.NeedsTrust && !call.Run.Reproduce.Yes {
		if err := front.Confirm(ctx, audit.Printable(disclosure.Text), errUntrusted); err != nil {
			return err
		}
	} else {
		fmt.Fprint(os.Stderr, audit.Printable(disclosure.Text))
	}
	rebuilt, err := front.Rebuild(ctx, job)
	if err != nil {
		return err
	}
	return original.Compare(rebuilt)
}

var releaseNumber = regexp.MustCompile(`^\d{1,9}\.\d{1,9}\.\d{1,9}$`)

func otherVersionHint(front FrontEnd, call spec.Call, other string) string {
	if !releaseNumber.MatchString(other) {
		return fmt.Sprintf("the manifest names kiln %.40q, which is not a release: use the kiln that made it", other)
	}
	return fmt.Sprintf("kiln %s made the original, and this is %s, whose recipes and locks can differ. "+
		"To rebuild with %[1]s, run:\n  %[3]s", other, version.Number, front.ReproduceWith("v"+other, call))
}
