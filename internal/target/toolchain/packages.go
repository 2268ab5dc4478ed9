package toolchain

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
)

// Packages is a lock and the directory that it is installed in.
type Packages struct {
	Lock   *images.Lock
	Prefix string
}

// Find returns the install location of each lock, whether or not the lock is installed. Each ref is a lock's name or a
// result of Spec.Ref.
func Find(dir cache.Dir, refs ...string) ([]Packages, error) {
	var sets []Packages
	for _, ref := range refs {
		lock, err := resolveRef(ref)
		if err != nil {
			return nil, err
		}
		sets = append(sets, locateLock(dir, lock))
	}
	return sets, nil
}

func resolveRef(ref string) (images.Lock, error) {
	if builtin, known := images.Find(ref); known {
		return builtin.Lock(), nil
	}
	var lock images.Lock
	if err := json.Unmarshal([]byte(ref), &lock); err != nil {
		return lock, fmt.Errorf("there is no toolchain %q", ref)
	}
	return lock, nil
}

func locateLock(dir cache.Dir, lock images.Lock) Packages {
	p := Packages{Lock: &lock}
	p.Prefix = filepath.Join(dir.Toolchains(), p.id())
	return p
}

// Current lists the directories of the built-in locks that are completely installed. It does not check for damage.
func Current(dir cache.Dir) (prefixes []string) {
	for _, builtin := range images.All {
		p := locateLock(dir, builtin.Lock())
		if p.finished() {
			prefixes = append(prefixes, p.Prefix)
		}
	}
	return prefixes
}

// describe returns kiln's facts about the lock of that name, which also hold for a manifest's version of the lock. It
// returns the zero value for a name that has no built-in lock.
func describe(name string) images.Toolchain {
	toolchain, _ := images.Find(name)
	return toolchain
}

func (p Packages) facts() images.Toolchain { return describe(p.Lock.Name) }

func (p Packages) bin(name string) string { return filepath.Join(p.Prefix, "bin", name) }
