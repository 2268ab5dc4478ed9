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

// firstLockFormat has no Subdir and no Extension. Released manifests hold such locks.
const firstLockFormat = 1

// Lock pins every package of a toolchain. It names a channel and no URL, so any mirror can serve it.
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
	// Subdir is the channel's directory that has the package: the lock's platform, or noarch.
	Subdir string `json:"subdir,omitempty"`
	// Extension ends the name of the package's archive: .conda or .tar.bz2.
	Extension string `json:"extension,omitempty"`
	SHA256    string `json:"sha256"`
	Size      int64  `json:"size"`
	License   string `json:"license"`
}

// File is the name of the package's archive, without its extension.
func (p Package) File() string { return p.Name + "-" + p.Version + "-" + p.Build }

// Spec asks micromamba's solver for this very package. Lock.ID is made of these, so their form must not change.
func (p Package) Spec() string {
	return fmt.Sprintf("%s==%s=%s[sha256=%s]", p.Name, p.Version, p.Build, p.SHA256)
}

// Package returns the package of that name, or the zero value.
func (l Lock) Package(name string) Package {
	if i := slices.IndexFunc(l.Packages, func(p Package) bool { return p.Name == name }); i >= 0 {
		return l.Packages[i]
	}
	return Package{}
}

// Channel is the one that every package comes from.
const Channel = "conda-forge"

var (
	plainWord = regexp.MustCompile(`^\w[\w.+!-]*$`)
	plainHash = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Check refuses a lock from elsewhere that could name a path, an option or another channel.
func (l Lock) Check() error {
	knownFormat := l.Format == firstLockFormat || l.Format == LockFormat
	plainNames := plainWord.MatchString(l.Name) && plainWord.MatchString(l.Platform)
	if !knownFormat || !plainNames || l.Channel != Channel || len(l.Packages) == 0 {
		return fmt.Errorf("its lock %q is not one of format %d or %d with packages from %s: "+
			"copy it again from the output, or upgrade kiln", l.Name, firstLockFormat, LockFormat, Channel)
	}
	for _, p := range l.Packages {
		if !p.pinned() {
			return fmt.Errorf("its lock %s has %q, which is no pinned package: copy it again from the output",
				l.Name, p.Spec())
		}
		if !l.allowsArchive(p) {
			return fmt.Errorf("its lock %s gives %s the subdir %q and the extension %q, which a lock of format %d "+
				"for %s cannot: copy it again from the output", l.Name, p.Name, p.Subdir, p.Extension, l.Format, l.Platform)
		}
	}
	return nil
}

func (p Package) pinned() bool {
	return plainWord.MatchString(p.Name) && plainWord.MatchString(p.Version) && plainWord.MatchString(p.Build) &&
		plainHash.MatchString(p.SHA256)
}

func (l Lock) allowsArchive(p Package) bool {
	if l.Format == firstLockFormat {
		return p.Subdir == "" && p.Extension == ""
	}
	return slices.Contains(l.subdirs(), p.Subdir) && slices.Contains(extensions, p.Extension)
}

// Matches reports whether recorded is this lock, in this format or in the first.
func (l Lock) Matches(recorded Lock) bool {
	if recorded.Format == firstLockFormat {
		l.Format = firstLockFormat
		l.Packages = slices.Clone(l.Packages)
		for i := range l.Packages {
			l.Packages[i].Subdir, l.Packages[i].Extension = "", ""
		}
	}
	return reflect.DeepEqual(l, recorded)
}

// Lock returns the toolchain's lock. The locks are compiled in, so a missing or broken one is a bug and panics.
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

// ID names the exact set of packages: it changes whenever one of them does.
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
