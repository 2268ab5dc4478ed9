package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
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

// recorded returns the recorded lock with the given name, or nil.
func (s Spec) recorded(name string) *images.Lock {
	for i := range s.Recorded {
		if s.Recorded[i].Name == name {
			return &s.Recorded[i]
		}
	}
	return nil
}

// Ref returns a reference to a lock that Find accepts: the name of a built-in lock, or the JSON of the recorded lock
// that replaces the built-in lock.
func (s Spec) Ref(name string) string {
	lock := s.recorded(name)
	if lock == nil {
		return name
	}
	text, _ := json.Marshal(lock) // strings and numbers always encode
	return string(text)
}

func (s Spec) refs(names []string) (refs []string) {
	for _, name := range names {
		refs = append(refs, s.Ref(name))
	}
	return refs
}

// Find is like the package-level Find, but prefers the recorded locks to the built-in locks.
func (s Spec) Find(dir cache.Dir, names ...string) ([]Packages, error) {
	return Find(dir, s.refs(names)...)
}

func (p Packages) bin(name string) string { return filepath.Join(p.Prefix, "bin", name) }

// Missing lists the toolchain's package sets that are not installed or are damaged.
func (t Tools) Missing() []Packages {
	sets := append([]Packages{t.Packages}, t.Addons...)
	return slices.DeleteFunc(sets, func(p Packages) bool { return p.Lock == nil || p.Installed() })
}

// Install installs each package set that is not installed or is damaged.
func Install(ctx context.Context, sets []Packages, dir cache.Dir, log *proc.Log) error {
	for _, packages := range sets {
		if err := packages.install(ctx, dir, log); err != nil {
			return err
		}
	}
	return nil
}

func (p Packages) install(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	if p.Installed() {
		return nil
	}
	if _, err := proc.Find("micromamba"); err != nil {
		return err
	}
	return cache.Locked(ctx, dir.Installing(), log, func() error {
		// Another process may have installed the packages while this process waited for the lock.
		p.forgetDamage()
		if p.Installed() {
			return nil
		}
		if p.finished() {
			log.Printf("toolchain %s is damaged: %v", p.Lock.ID(), p.damage())
		}
		log.Printf("installing %s into %s", p.Lock.ID(), p.Prefix)
		return p.installFromScratch(ctx, dir, log)
	})
}

func (p Packages) installFromScratch(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	if err := p.remove(); err != nil {
		return err
	}
	if err := p.dropDamagedDownloads(dir); err != nil {
		return err
	}
	if err := p.runMicromamba(ctx, dir, log); err != nil {
		return fmt.Errorf("could not install toolchain %s: %w", p.Lock.ID(), err)
	}
	if err := p.checkHashes(); err != nil {
		return err
	}
	if err := p.copyLicences(); err != nil {
		return err
	}
	if err := p.moveNoarchPython(); err != nil {
		return err
	}
	if err := p.adjust(ctx); err != nil {
		return err
	}
	return p.markInstalled()
}

func (p Packages) checkHashes() error {
	for _, want := range p.Lock.Packages {
		name := want.File()
		got, err := files.ReadJSON[images.Package](recordPath(p.Prefix, want))
		if err != nil {
			return fmt.Errorf("micromamba did not install %s: %w", name, err)
		}
		if got.SHA256 != want.SHA256 {
			return fmt.Errorf("%s has SHA-256 %s, but the lock has %s: check the mirror that served it",
				name, got.SHA256, want.SHA256)
		}
	}
	return nil
}
