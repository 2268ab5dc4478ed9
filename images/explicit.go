package images

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// installScript is a shell script because Dagger needs it before there is a kiln to run.
//
//go:embed install.sh
var installScript string

const noarch = "noarch"

// extensions are those of conda's archives, the commoner first.
var extensions = []string{".conda", ".tar.bz2"}

func (l Lock) subdirs() []string { return []string{l.Platform, noarch} }

// InstallArgs is the command that installs exactly the locked packages into prefix. It reads no index and solves
// nothing, so it still works after the channel has patched or withdrawn a package.
func (l Lock) InstallArgs(prefix string) []string {
	script := []string{"/bin/sh", "-c", installScript, "install.sh", l.Channel, strings.Join(l.archives(), "\n")}
	return append(script, l.CreateArgs(prefix)...)
}

// CreateArgs is the micromamba command within InstallArgs. It reads ExplicitList from its standard input.
func (l Lock) CreateArgs(prefix string) []string {
	return []string{
		"micromamba", "create", "--yes", "--prefix", prefix, "--platform", l.Platform,
		"--override-channels", "--channel", l.Channel, "--file", "/dev/stdin",
	}
}

// ExplicitList is the lock in conda's explicit format, for the channel at url.
func (l Lock) ExplicitList(url string) string {
	lines := []string{"@EXPLICIT"}
	for _, archive := range l.archives() {
		lines = append(lines, url+"/"+archive)
	}
	return strings.Join(lines, "\n")
}

// archives gives each package's path in the channel, and its hash. micromamba links packages in this order, and runs
// Python as it links a noarch package, so those come last.
func (l Lock) archives() []string {
	var first, last []string
	for _, p := range l.Packages {
		p = l.Candidates(p)[0]
		archive := p.Subdir + "/" + p.File() + p.Extension + "#" + p.SHA256
		if p.Subdir == noarch {
			last = append(last, archive)
		} else {
			first = append(first, archive)
		}
	}
	return append(first, last...)
}

// Candidates returns the package with each Subdir and Extension that it may have, the likeliest first.
// There are several only if the lock is of the first format, and none of kiln's own locks has the package.
func (l Lock) Candidates(p Package) []Package {
	if p.Subdir != "" {
		return []Package{p}
	}
	own, known := ownPackages()[p.Spec()]
	if known && slices.Contains(l.subdirs(), own.Subdir) {
		return []Package{own}
	}
	var candidates []Package
	for _, extension := range extensions {
		for _, subdir := range l.subdirs() {
			p.Subdir, p.Extension = subdir, extension
			candidates = append(candidates, p)
		}
	}
	return candidates
}

// ownPackages has the packages of all of kiln's locks, by Spec.
var ownPackages = sync.OnceValue(func() map[string]Package {
	packages := map[string]Package{}
	for _, toolchain := range All {
		for _, p := range toolchain.Lock().Packages {
			packages[p.Spec()] = p
		}
	}
	return packages
})
