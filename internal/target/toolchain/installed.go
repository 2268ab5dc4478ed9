package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"dagger/kiln/internal/sys/files"
)

// installedMark is the marker file that holds the inventory. The marker is written last, so a prefix without the marker
// is an interrupted install.
const installedMark = "kiln-installed"

// damageChecks maps a prefix to a func() error that checks for damage once and caches the result.
var damageChecks sync.Map

// Installed reports whether the packages are installed and undamaged. It writes nothing.
func (p Packages) Installed() bool { return p.finished() && p.damage() == nil }

func (p Packages) mark() string { return filepath.Join(p.Prefix, installedMark) }

func (p Packages) finished() bool { return files.Exists(os.DirFS(p.Prefix), installedMark) }

// damage returns an error that describes the damage to a finished install, or nil.
func (p Packages) damage() error {
	check, _ := damageChecks.LoadOrStore(p.Prefix, sync.OnceValue(p.findDamage))
	return check.(func() error)()
}

func (p Packages) forgetDamage() { damageChecks.Delete(p.Prefix) }

func (p Packages) findDamage() error {
	text, err := os.ReadFile(p.mark())
	if err != nil {
		return err
	}
	list, err := parseInventory(string(text))
	if err != nil {
		return err
	}
	return list.check(p.Prefix)
}

func (p Packages) markInstalled() error {
	list, err := takeInventory(p.Prefix)
	if err != nil {
		return err
	}
	if err := files.Write(p.mark(), list.text()); err != nil {
		return err
	}
	damageChecks.Store(p.Prefix, func() error { return nil })
	return nil
}

// remove deletes the install. It deletes the marker first, so that an interrupted removal does not look like a finished
// install.
func (p Packages) remove() error {
	err := os.Remove(p.mark())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(p.Prefix)
}
