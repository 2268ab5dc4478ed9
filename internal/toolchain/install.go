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

// Find says where those locks are installed, or will be. Each is a name, or what Spec.Ref returned.
func Find(dir cache.Dir, refs ...string) ([]Packages, error) {
	var sets []Packages
	for _, ref := range refs {
		p := Packages{Lock: new(images.Lock)}
		if own, known := images.Find(ref); known {
			*p.Lock = own.Lock()
		} else if json.Unmarshal([]byte(ref), p.Lock) != nil {
			return nil, fmt.Errorf("there is no toolchain %q", ref)
		}
		p.Prefix = filepath.Join(dir.Toolchains(), p.id())
		sets = append(sets, p)
	}
	return sets, nil
}

// Current lists the directories of the finished installs of this kiln's own locks. It does not look for damage.
func Current(dir cache.Dir) (prefixes []string) {
	for _, own := range images.All {
		p := Packages{Lock: new(own.Lock())}
		p.Prefix = filepath.Join(dir.Toolchains(), p.id())
		if p.finished() {
			prefixes = append(prefixes, p.Prefix)
		}
	}
	return prefixes
}

func (s Spec) recorded(name string) *images.Lock {
	if i := slices.IndexFunc(s.Recorded, func(lock images.Lock) bool { return lock.Name == name }); i >= 0 {
		return &s.Recorded[i]
	}
	return nil
}

// Ref returns the name of one of kiln's locks, or the whole of a recorded one that takes its place.
func (s Spec) Ref(name string) string {
	if lock := s.recorded(name); lock != nil {
		text, _ := json.Marshal(lock) // strings and numbers always encode
		return string(text)
	}
	return name
}

func (s Spec) refs(names []string) (refs []string) {
	for _, name := range names {
		refs = append(refs, s.Ref(name))
	}
	return refs
}

// Find is the function of that name, with the recorded locks in the place of kiln's own.
func (s Spec) Find(dir cache.Dir, names ...string) ([]Packages, error) {
	return Find(dir, s.refs(names)...)
}

func (p Packages) bin(name string) string { return filepath.Join(p.Prefix, "bin", name) }

// Missing lists what of a toolchain is not installed yet, or is damaged.
func (t Tools) Missing() []Packages {
	return slices.DeleteFunc(append([]Packages{t.Packages}, t.Addons...), func(p Packages) bool { return p.Lock == nil || p.Installed() })
}

// Install installs each set of packages that is not there yet, or is damaged.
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
		// Another process may have installed the packages while this one waited.
		p.forgetDamage()
		if p.Installed() {
			return nil
		}
		if p.finished() {
			log.Printf("toolchain %s is damaged: %v", p.Lock.ID(), p.damage())
		}
		log.Printf("installing %s into %s", p.Lock.ID(), p.Prefix)
		return p.installAfresh(ctx, dir, log)
	})
}

func (p Packages) installAfresh(ctx context.Context, dir cache.Dir, log *proc.Log) error {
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
	if err := p.keepLicences(); err != nil {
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
		got, err := files.ReadJSON[images.Package](filepath.Join(p.Prefix, "conda-meta", name+".json"))
		if err != nil {
			return fmt.Errorf("micromamba did not install %s: %w", name, err)
		}
		if got.SHA256 != want.SHA256 {
			return fmt.Errorf("%s has SHA-256 %s, but the lock has %s: check the mirror that served it", name, got.SHA256, want.SHA256)
		}
	}
	return nil
}
