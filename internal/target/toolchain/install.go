package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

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
	return cache.Locked(ctx, dir.Installing()+"-"+p.Lock.ID(), log, func() error {
		// Another process may have installed the packages while this process waited for the lock.
		p.forgetDamage()
		if p.Installed() {
			return nil
		}
		if p.finished() {
			log.Printf("toolchain %s is damaged: %v", p.Lock.ID(), p.damage())
		}
		log.Phase("installing "+p.Lock.ID(), " into "+p.Prefix)
		defer log.EndPhase()
		return p.installFromScratch(ctx, dir, log)
	})
}

func (p Packages) installFromScratch(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	if err := p.remove(); err != nil {
		return err
	}
	// Only this part uses the downloads. Another install can go on while this one compiles its libraries.
	if err := cache.Locked(ctx, dir.Installing(), log, func() error { return p.unpack(ctx, dir, log) }); err != nil {
		return err
	}
	if err := p.moveNoarchPython(); err != nil {
		return err
	}
	if p.facts().Target != "" {
		log.Phase("building the C and C++ libraries of "+p.Lock.ID(), "")
	}
	if err := p.adjust(ctx); err != nil {
		return err
	}
	return p.markInstalled()
}

func (p Packages) unpack(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	if err := p.dropDamagedDownloads(dir); err != nil {
		return err
	}
	if err := p.runMicromamba(ctx, dir, log); err != nil {
		return fmt.Errorf("could not install toolchain %s: %w", p.Lock.ID(), err)
	}
	if err := p.checkHashes(); err != nil {
		return err
	}
	return p.copyLicences()
}

// recordPath returns the path of micromamba's record of an installed package.
func recordPath(prefix string, pkg images.Package) string {
	return filepath.Join(prefix, "conda-meta", pkg.File()+".json")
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
