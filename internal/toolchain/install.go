package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"dagger/kiln/images"
	"dagger/kiln/internal/cache"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
)

// installedMark is written last, so a prefix without it is an install that was cut off.
const installedMark = "kiln-installed"

// Packages is a lock and the folder that it is installed in.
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

// Current lists the folders of the whole installs of this kiln's own locks.
func Current(dir cache.Dir) (prefixes []string) {
	for _, own := range images.All {
		p := Packages{Lock: new(own.Lock())}
		if p.Prefix = filepath.Join(dir.Toolchains(), p.id()); p.Installed() {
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

// Installed reports whether they are there, and whole.
func (p Packages) Installed() bool { return files.Exists(os.DirFS(p.Prefix), installedMark) }

// Missing lists what of a toolchain is not installed yet.
func (t Tools) Missing() []Packages {
	return slices.DeleteFunc(append([]Packages{t.Packages}, t.Addons...), func(p Packages) bool { return p.Lock == nil || p.Installed() })
}

// Install installs each set of packages that is not there yet.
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
		if p.Installed() {
			return nil
		}
		log.Printf("installing %s into %s", p.Lock.ID(), p.Prefix)
		if err := os.RemoveAll(p.Prefix); err != nil {
			return err
		}
		if err := p.runMicromamba(ctx, dir, log); err != nil {
			return fmt.Errorf("could not install toolchain %s: %w\ncheck that the %s channel can be reached, and run the command again",
				p.Lock.ID(), err, p.Lock.Channel)
		}
		if err := p.checkHashes(); err != nil {
			return err
		}
		if err := errors.Join(p.keepLicences(), p.adjust(ctx)); err != nil {
			return err
		}
		return files.Write(filepath.Join(p.Prefix, installedMark), nil)
	})
}

func (p Packages) runMicromamba(ctx context.Context, dir cache.Dir, log *proc.Log) error {
	var progress sync.WaitGroup
	defer progress.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	progress.Go(func() { p.reportProgress(ctx, dir, log) })
	_, err := proc.Command{Args: p.Lock.InstallArgs(p.Prefix), Env: micromambaEnv(dir)}.Output(ctx)
	return err
}

// micromambaEnv keeps the caller's environment and .condarc, for proxies and mirrors: the hashes decide what is installed.
func micromambaEnv(dir cache.Dir) []string {
	return append(os.Environ(), "CONDA_PKGS_DIRS="+dir.Packages(), "MAMBA_ROOT_PREFIX="+dir.Packages(), "MAMBA_REGISTER_ENVS=false",
		// Even with a lock, micromamba refuses packages for macOS unless it hears of one.
		"MAMBA_REMOTE_MAX_RETRIES=4", "CONDA_OVERRIDE_OSX=11.0")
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
