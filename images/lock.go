package images

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

//go:embed locks
var locks embed.FS

// LockFormat is the version of the lock files' layout.
const LockFormat = 2

// firstLockFormat is the layout without Subdir and Extension. A manifest with such a lock can be read, but
// the lock does not say which archives to install.
const firstLockFormat = 1

// Lock pins every package of a toolchain. A lock names a channel, not a URL, so any mirror can serve the packages.
type Lock struct {
	Format   int       `json:"format"`
	Name     string    `json:"name"`
	Channel  string    `json:"channel"`
	Platform string    `json:"platform"`
	Packages []Package `json:"packages"`
}

// Package is one pinned conda package.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Build   string `json:"build"`
	// Subdir is the channel subdirectory that contains the package: the lock's platform, or noarch.
	Subdir string `json:"subdir,omitempty"`
	// Extension is the file extension of the package's archive: .conda or .tar.bz2.
	Extension string `json:"extension,omitempty"`
	SHA256    string `json:"sha256"`
	Size      int64  `json:"size"`
	License   string `json:"license"`
}

// File is the name of the package's archive, without its extension.
func (p Package) File() string { return p.Name + "-" + p.Version + "-" + p.Build }

// Spec returns the match spec that selects exactly this package. Lock.ID hashes these specs, so their format must not
// change.
func (p Package) Spec() string {
	return fmt.Sprintf("%s==%s=%s[sha256=%s]", p.Name, p.Version, p.Build, p.SHA256)
}

// Package returns the package with the given name, or the zero value.
func (l Lock) Package(name string) Package {
	for _, p := range l.Packages {
		if p.Name == name {
			return p
		}
	}
	return Package{}
}

// Channel is the conda channel that every package comes from.
const Channel = "conda-forge"

var (
	safeName  = regexp.MustCompile(`^\w[\w.+!-]*$`)
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Check validates a lock that was read from a manifest. It rejects values that could name a path, a command-line option
// or another channel.
func (l Lock) Check() error {
	knownFormat := l.Format == firstLockFormat || l.Format == LockFormat
	safeNames := safeName.MatchString(l.Name) && safeName.MatchString(l.Platform)
	if !knownFormat || !safeNames || l.Channel != Channel || len(l.Packages) == 0 {
		return fmt.Errorf("its lock %q is not a lock of format %d or %d with packages from %s: "+
			"copy the manifest from the output again, or upgrade kiln", l.Name, firstLockFormat, LockFormat, Channel)
	}
	for _, p := range l.Packages {
		if !p.pinned() {
			return fmt.Errorf("its lock %s has %q, which is not a pinned package: "+
				"copy the manifest from the output again", l.Name, p.Spec())
		}
		if !l.allowsArchive(p) {
			return fmt.Errorf("its lock %s gives %s the subdir %q and the extension %q, which a lock of format %d "+
				"for %s does not allow: copy the manifest from the output again",
				l.Name, p.Name, p.Subdir, p.Extension, l.Format, l.Platform)
		}
	}
	return nil
}

func (p Package) pinned() bool {
	return safeName.MatchString(p.Name) && safeName.MatchString(p.Version) && safeName.MatchString(p.Build) &&
		sha256Hex.MatchString(p.SHA256)
}

func (l Lock) allowsArchive(p Package) bool {
	if l.Format == firstLockFormat {
		return p.Subdir == "" && p.Extension == ""
	}
	return slices.Contains(l.subdirs(), p.Subdir) && slices.Contains(extensions, p.Extension)
}

// Matches reports whether recorded is the same lock as l, in the current format or in format 1.
func (l Lock) Matches(recorded Lock) bool {
	if recorded.Format == firstLockFormat {
		l.Format = firstLockFormat
		l.Packages = slices.Clone(l.Packages)
		for i := range l.Packages {
			l.Packages[i].Subdir = ""
			l.Packages[i].Extension = ""
		}
	}
	return reflect.DeepEqual(l, recorded)
}

// Lock returns the toolchain's lock. The locks are embedded, so a missing or invalid lock is a bug and causes a panic.
func (t Toolchain) Lock() Lock {
	var lock Lock
	data, err := locks.ReadFile("locks/" + t.Name + ".json")
	if err == nil {
		err = json.Unmarshal(data, &lock)
	}
	if err != nil {
		panic(fmt.Sprintf("lock of toolchain %s: %v; run `make lock`", t.Name, err))
	}
	return lock
}

// ID identifies the exact set of packages. The ID changes whenever any package changes.
func (l Lock) ID() string {
	sum := sha256.Sum256([]byte(strings.Join(l.specs(), "\n")))
	return fmt.Sprintf("%s-%x", l.Name, sum[:6])
}

func (l Lock) specs() []string {
	specs := make([]string, len(l.Packages))
	for i, p := range l.Packages {
		specs[i] = p.Spec()
	}
	return specs
}
