package toolchain

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
)

// newSubtype matches a target such as arm64e.x1-macos, which the linker stubs of SDK 27 list. lld 21 rejects a whole
// stub for one target that it does not know, but accepts a target twice. To remove the target could empty a list.
var newSubtype = regexp.MustCompile(`\barm64e\.\w+-`)

const (
	systemStub = "usr/lib/libSystem.tbd"
	// originalSDK is the link in a mirror through which the mirror's other links lead.
	originalSDK = ".original"
)

// hasNewSubtypes reads only the stub that every link needs. The linker reports an SDK that lacks this stub.
func hasNewSubtypes(sdk string) bool {
	stub, err := os.ReadFile(filepath.Join(sdk, systemStub))
	return err == nil && newSubtype.Match(stub)
}

// MirrorSDK writes a new directory that stands for Apple's SDK, and with which lld can link. It has copies of the stubs
// that need a change, and links to everything else. sdk is an absolute path, or relative to dir.
func MirrorSDK(dir, sdk string) error {
	original := filepath.Join(dir, originalSDK)
	if err := files.Symlink(sdk, original); err != nil {
		return err
	}
	m := sdkMirror{dir: dir, sdk: os.DirFS(original), ownDirs: map[string]bool{".": true}}
	if hasNewSubtypes(original) {
		if err := fs.WalkDir(m.sdk, ".", m.findOwnDirs); err != nil {
			return err
		}
	}
	return fs.WalkDir(m.sdk, ".", m.add)
}

type sdkMirror struct {
	dir string
	sdk fs.FS
	// ownDirs has the directories that cannot be links: those with a stub, or with a link that may lead to a stub.
	ownDirs map[string]bool
}

func (m sdkMirror) findOwnDirs(name string, entry fs.DirEntry, err error) error {
	if err == nil && (path.Ext(name) == ".tbd" || entry.Type() == fs.ModeSymlink) {
		for dir := path.Dir(name); !m.ownDirs[dir]; dir = path.Dir(dir) {
			m.ownDirs[dir] = true
		}
	}
	return err
}

func (m sdkMirror) add(name string, entry fs.DirEntry, err error) error {
	if err != nil || m.ownDirs[name] {
		return err
	}
	mirrored := filepath.Join(m.dir, name)
	switch {
	case name == originalSDK: // the SDK is itself a mirror, whose links lead through its own such link
		return nil
	case entry.Type() == fs.ModeSymlink:
		link, err := fs.ReadLink(m.sdk, name)
		if err != nil {
			return err
		}
		// A link that leaves the SDK would lead nowhere from the mirror.
		target := path.Join(path.Dir(name), link)
		if !path.IsAbs(link) && filepath.IsLocal(target) && !strings.HasPrefix(target, originalSDK) {
			return files.Symlink(link, mirrored)
		}
	case path.Ext(name) == ".tbd" && !entry.IsDir():
		stub, err := fs.ReadFile(m.sdk, name)
		if err != nil {
			return err
		}
		return files.Write(mirrored, newSubtype.ReplaceAll(stub, []byte("arm64e-")))
	}
	link, err := filepath.Rel(path.Dir(name), path.Join(originalSDK, name))
	if err == nil {
		err = files.Symlink(link, mirrored)
	}
	if err == nil && entry.IsDir() {
		return fs.SkipDir
	}
	return err
}

// LinkableSDK returns the absolute path of the SDK if lld can link with it, and else of a mirror in the cache.
func LinkableSDK(sdk string, dir cache.Dir) (string, error) {
	sdk, err := filepath.Abs(sdk)
	if err != nil || !hasNewSubtypes(sdk) {
		return sdk, err
	}
	// A new release of the SDK at the same path gets a new mirror.
	key := []byte(sdk)
	for _, name := range []string{"SDKSettings.json", systemStub} {
		text, err := os.ReadFile(filepath.Join(sdk, name))
		if err != nil {
			return "", err
		}
		key = append(key, text...)
	}
	mirror := filepath.Join(dir.Toolchains(), fmt.Sprintf("macos-sdk-%.6x", sha256.Sum256(key)))
	if hasMirror(mirror) {
		return mirror, nil
	}
	// Another kiln may write the same mirror at the same time.
	temp := filepath.Join(dir.Toolchains(), fmt.Sprintf("macos-sdk-%012x", os.Getpid()))
	defer os.RemoveAll(temp)
	if err := MirrorSDK(temp, sdk); err != nil {
		return "", err
	}
	if err := os.Rename(temp, mirror); err != nil && !hasMirror(mirror) {
		return "", err
	}
	return mirror, nil
}

func hasMirror(dir string) bool {
	return files.Exists(os.DirFS(dir), originalSDK)
}
