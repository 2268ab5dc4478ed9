package images

import (
	_ "embed"
	"strings"
)

// installScript is a shell script because Dagger installs packages before kiln has been compiled.
//
//go:embed install.sh
var installScript string

const noarch = "noarch"

// extensions lists the file extensions of conda archives.
var extensions = []string{".conda", ".tar.bz2"}

func (l Lock) subdirs() []string { return []string{l.Platform, noarch} }

// InstallArgs returns the command that installs exactly the locked packages into prefix. The command reads no index and
// runs no solver, so it still works after the channel has patched or withdrawn a package.
func (l Lock) InstallArgs(prefix string) []string {
	script := []string{"/bin/sh", "-c", installScript, "install.sh", l.Channel, strings.Join(l.archives(), "\n")}
	return append(script, l.CreateArgs(prefix)...)
}

// CreateArgs returns the micromamba command that InstallArgs runs. The command reads ExplicitList from standard input.
func (l Lock) CreateArgs(prefix string) []string {
	return []string{
		"micromamba", "create", "--yes", "--prefix", prefix, "--platform", l.Platform,
		"--override-channels", "--channel", l.Channel, "--file", "/dev/stdin",
	}
}

// ExplicitList returns the lock in conda's explicit format, for the channel at url.
func (l Lock) ExplicitList(url string) string {
	lines := []string{"@EXPLICIT"}
	for _, archive := range l.archives() {
		lines = append(lines, url+"/"+archive)
	}
	return strings.Join(lines, "\n")
}

// archives returns each package's path in the channel, followed by its hash. micromamba links packages in this order
// and runs Python to link a noarch package, so noarch packages come last.
func (l Lock) archives() []string {
	var first, last []string
	for _, p := range l.Packages {
		archive := p.Subdir + "/" + p.File() + p.Extension + "#" + p.SHA256
		if p.Subdir == noarch {
			last = append(last, archive)
		} else {
			first = append(first, archive)
		}
	}
	return append(first, last...)
}
