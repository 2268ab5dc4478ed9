package replay

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/spec"
)

// Disclosure says what a rebuild will fetch and pass on.
type Disclosure struct {
	Text string
	// NeedsTrust says that the manifest chose some of it, and so can run code: a commit and a CMake argument are both
	// programs.
	NeedsTrust bool
}

func (d *Disclosure) add(format string, args ...any) {
	d.Text += "  " + strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`) + "\n"
}

func (d *Disclosure) addUntrusted(format string, args ...any) {
	d.add(format, args...)
	d.NeedsTrust = true
}

// Disclose describes a build that Resolve returned.
func Disclose(r spec.Resolved) Disclosure {
	target := cmp.Or(r.PlatformName, "the wheel's platform")
	d := Disclosure{Text: fmt.Sprintf("to repeat %s for %s, kiln will\n", r.Command, target)}
	for _, checkout := range r.Checkouts {
		if checkout.Repo == "" {
			d.add("build your directory of %s, if its hash is %s", checkout.Title, checkout.SHA256)
		} else {
			d.addUntrusted("fetch and build %s of %s (%s), with the submodules that it names",
				checkout.Commit, checkout.Repo, checkout.Ref)
		}
		for _, patch := range checkout.Patches {
			d.add("apply your patch %s, if its hash is %s", patch.Name, patch.SHA256)
		}
	}
	d.add("use the toolchain %s", strings.Join(append([]string{r.Tools.Name}, r.Tools.Addons...), ", "))
	for _, lock := range r.Tools.Recorded {
		var packages []string
		for _, one := range lock.Packages {
			packages = append(packages, one.Name+" "+one.Version)
		}
		d.addUntrusted("install the manifest's own lock %s from %s: %s",
			lock.Name, lock.Channel, strings.Join(packages, ", "))
	}
	for _, download := range r.Downloads {
		d.addUntrusted("%s", download)
	}
	if arguments := r.UserArguments(r.CMakeArgs.List()); len(arguments) > 0 {
		d.addUntrusted("pass on %s", shellquote.Join(arguments...))
	}
	if len(r.Waive) > 0 {
		d.add("waive the checks %s", strings.Join(r.Waive, ", "))
	}
	return d
}
