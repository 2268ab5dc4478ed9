package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/toolchain"
)

const (
	mirrorSecret = "s3cret-word"
	// condaPlaceholder stands for the prefix in a package's text files, and is longer than any prefix in these tests.
	condaPlaceholder = "/opt/" + "placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_" +
		"placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_placeholder"
)

// condaMirror is a directory whose conda-forge subdirectory has the archives of a lock, but no index.
type condaMirror struct {
	dir  string
	lock images.Lock
}

func newCondaMirror(t *testing.T) condaMirror {
	t.Helper()
	skipIfShort(t, "micromamba")
	m := condaMirror{dir: t.TempDir()}
	m.lock = images.Lock{Format: images.LockFormat, Name: "small", Channel: images.Channel, Platform: "linux-64"}
	m.lock.Packages = []images.Package{
		m.add(t, "data", "noarch", ".tar.bz2", map[string]string{
			"share/data.txt": "some data", "lib/__pycache__/data.pyc": "bytecode",
		}),
		m.add(t, "tool", "linux-64", ".conda", map[string]string{
			"bin/tool": "a program", "lib/tool.pc": "prefix=" + condaPlaceholder,
		}),
	}
	return m
}

// add creates the archive of a package in the mirror.
func (m condaMirror) add(t *testing.T, name, subdir, extension string, contents map[string]string) images.Package {
	t.Helper()
	p := images.Package{Name: name, Version: "1.0", Build: "0", Subdir: subdir, Extension: extension}
	dir := testkit.Write(t, t.TempDir(), contents)
	var paths []map[string]any
	for file, text := range contents {
		entry := map[string]any{
			"_path": file, "path_type": "hardlink", "size_in_bytes": len(text),
			"sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(text))),
		}
		if strings.Contains(text, condaPlaceholder) {
			entry["file_mode"], entry["prefix_placeholder"] = "text", condaPlaceholder
		}
		paths = append(paths, entry)
	}
	info := filepath.Join(dir, "info")
	require.NoError(t, files.WriteJSON(info+"/paths.json", map[string]any{"paths": paths, "paths_version": 1}))
	require.NoError(t, files.WriteJSON(info+"/index.json", map[string]any{
		"name": name, "version": p.Version, "build": p.Build, "build_number": 0, "subdir": subdir,
		"depends": []string{"withdrawn"},
	}))
	archive := m.archive(p)
	require.NoError(t, os.MkdirAll(filepath.Dir(archive), 0o755))
	cmd("micromamba", "package", "compress", dir, archive).run(t)
	var err error
	p.SHA256, err = files.SHA256(archive)
	require.NoError(t, err)
	return p
}

func (m condaMirror) archive(p images.Package) string {
	return filepath.Join(m.dir, images.Channel, p.Subdir, p.File()+p.Extension)
}

// serve starts a server and returns its address. The server offers the mirror's subdirs below any URL path, to the
// requests that allow accepts.
func (m condaMirror) serve(t *testing.T, allow func(*http.Request) bool) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NotContains(t, r.URL.Path, "repodata")
		if !allow(r) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		subdir, name := path.Split(r.URL.Path)
		http.ServeFile(w, r, filepath.Join(m.dir, images.Channel, path.Base(subdir), name))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func hasNoLogin(r *http.Request) bool { return r.Header.Get("Authorization") == "" }

// lockCache is an empty kiln cache, and the environment variables for installing into that cache.
type lockCache struct {
	dir cache.Dir
	env []string
}

func newLockCache(t *testing.T, condarc string, env ...string) lockCache {
	t.Helper()
	cacheEnv, dir := newCache(t)
	require.NoError(t, os.Remove(dir.Packages()), "the downloads of the other tests are not to be damaged")
	home := testkit.Write(t, t.TempDir(), map[string]string{".condarc": condarc + "\n"})
	settings := []string{cacheEnv, "HOME=" + home, "CONDARC=" + filepath.Join(home, ".condarc"), "no_proxy=127.0.0.1"}
	return lockCache{dir, append(settings, env...)}
}

// install returns the command that installs a lock, and the lock's prefix.
func (c lockCache) install(t *testing.T, lock images.Lock) (command, string) {
	t.Helper()
	text, err := json.Marshal(lock)
	require.NoError(t, err)
	return kiln(plan.InstallCommand, string(text)).with(c.env...), filepath.Join(c.dir.Toolchains(), lock.ID())
}

func expectSmallLock(t *testing.T, prefix string) {
	t.Helper()
	assert.Equal(t, "a program", testkit.Read(t, prefix, "bin/tool"))
	assert.Equal(t, "some data", testkit.Read(t, prefix, "share/data.txt"))
	assert.Equal(t, "prefix="+prefix, testkit.Read(t, prefix, "lib/tool.pc"))
}

func TestLockInstallsFromEveryKindOfMirrorWithoutAnIndex(t *testing.T) {
	t.Parallel()
	m := newCondaMirror(t)
	open := m.serve(t, hasNoLogin)
	private := "http://me:" + mirrorSecret + "@" + m.serve(t, func(r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		return password == mirrorSecret
	})
	token := m.serve(t, func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/t/"+mirrorSecret+"/") })
	proxy := m.serve(t, func(r *http.Request) bool { return r.URL.Host == "mirror.invalid" })
	refusing := "channel_alias: http://" + m.serve(t, func(*http.Request) bool { return false }) + "\n"
	spaced := filepath.Join(t.TempDir(), "a b")
	require.NoError(t, os.Symlink(m.dir, spaced))

	for name, c := range map[string]struct {
		condarc string
		env     []string
	}{
		"directory":      {condarc: "channel_alias: file://" + strings.ReplaceAll(spaced, " ", "%20")},
		"other channels": {condarc: "channels: [other]\nchannel_alias: http://" + open},
		"login":          {condarc: "channel_alias: " + private + "/conda"},
		"token":          {condarc: "channel_alias: http://" + token + "/t/" + mirrorSecret},
		"variable":       {condarc: refusing, env: []string{"MAMBA_CHANNEL_ALIAS=" + private}},
		"custom":         {condarc: refusing + "custom_channels: {conda-forge: '" + private + "/custom'}"},
		"mirrored":       {condarc: refusing + "mirrored_channels: {conda-forge: ['" + private + "/copy']}"},
		"proxy": {
			condarc: "channel_alias: http://mirror.invalid\nproxy_servers: {http: 'http://" + proxy + "'}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sandbox := newLockCache(t, c.condarc, c.env...)
			install, prefix := sandbox.install(t, m.lock)
			log := install.run(t)
			expectSmallLock(t, prefix)
			assert.Contains(t, log, "of 2 packages installed")
			assert.NotContains(t, log, mirrorSecret)
			for _, file := range testkit.List(t, string(sandbox.dir)) {
				assert.NotContains(t, file+testkit.Read(t, string(sandbox.dir), file), mirrorSecret)
			}
		})
	}
}

func TestWrongOrMissingArchiveIsNamed(t *testing.T) {
	t.Parallel()
	m := newCondaMirror(t)
	other := m.add(t, "tool", "linux-64", ".conda", map[string]string{"bin/tool": "another program"})
	sandbox := newLockCache(t, "channel_alias: http://me:"+mirrorSecret+"@"+m.serve(t, func(*http.Request) bool {
		return true
	}))
	install, prefix := sandbox.install(t, m.lock)
	log := install.fail(t)
	assert.Contains(t, log, "the mirror of conda-forge served tool-1.0-0.conda with another SHA-256")
	assert.NoFileExists(t, filepath.Join(prefix, "bin/tool"))

	require.NoError(t, os.Remove(m.archive(other)))
	log += install.fail(t)
	assert.Regexp(t, `(?s)tool-1.0-0.conda.*404.*can be reached`, finalError(t, log))
	assert.NotContains(t, log, mirrorSecret)
}

func TestDamagedToolchainIsReinstalled(t *testing.T) {
	t.Parallel()
	m := newCondaMirror(t)
	shorten := func(file string) error { return os.Truncate(file, 3) }
	sandbox := newLockCache(t, "channel_alias: file://"+m.dir)
	install, prefix := sandbox.install(t, m.lock)
	install.run(t)
	for _, c := range []struct {
		file, reason string
		damage       func(string) error
	}{
		{"bin/tool", "bin/tool is missing", os.Remove},
		{"bin/tool", "bin/tool ", shorten},
		{"bin/tool", "bin/tool has been changed", func(file string) error {
			later := time.Now().Add(time.Hour)
			return errors.Join(os.WriteFile(file, []byte("A PROGRAM"), 0o755), os.Chtimes(file, later, later))
		}},
		{"lib/tool.pc", "lib/tool.pc ", shorten},
		{"kiln-installed", "kiln-installed is cut short", shorten},
		{"kiln-installed", "kiln-installed is cut short", func(file string) error { return os.Truncate(file, 0) }},
	} {
		require.NoError(t, os.RemoveAll(filepath.Join(prefix, "lib/__pycache__")))
		assert.Empty(t, install.run(t), "a whole install is kept")

		require.NoError(t, c.damage(filepath.Join(prefix, c.file)))
		assert.Contains(t, install.run(t), "is damaged: "+c.reason)
		expectSmallLock(t, prefix)
	}
}

func TestDamageDoesNotSpreadThroughThePackageCache(t *testing.T) {
	t.Parallel()
	m := newCondaMirror(t)
	sandbox := newLockCache(t, "channel_alias: file://"+m.dir)
	install, prefix := sandbox.install(t, m.lock)
	install.run(t)
	require.NoError(t, os.Truncate(filepath.Join(prefix, "bin/tool"), 3))
	// The archives in the package cache are enough, so the mirror can be removed.
	require.NoError(t, os.RemoveAll(filepath.Join(m.dir, images.Channel)))

	m.lock.Name = "other"
	install, prefix = sandbox.install(t, m.lock)
	install.run(t)
	expectSmallLock(t, prefix)
}

func TestRestoredCopyOfAToolchainIsKept(t *testing.T) {
	t.Parallel()
	m := newCondaMirror(t)
	sandbox := newLockCache(t, "channel_alias: file://"+m.dir)
	install, prefix := sandbox.install(t, m.lock)
	install.run(t)
	saved := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.Rename(prefix, saved))
	require.NoError(t, os.CopyFS(prefix, os.DirFS(saved)))
	assert.Empty(t, install.run(t))
}

func TestDryRunAndPruneLeaveADamagedToolchainAlone(t *testing.T) {
	t.Parallel()
	sandbox := newLockCache(t, "")
	sets, err := toolchain.Find(sandbox.dir, images.CPU.Name)
	require.NoError(t, err)
	testkit.Write(t, sets[0].Prefix, map[string]string{"kiln-installed": ""})
	require.NoError(t, files.TagAsCache(string(sandbox.dir)))
	before := testkit.List(t, string(sandbox.dir))

	plan := kiln("build-ggml", "--dry-run", "-o", t.TempDir()).with(sandbox.env...).run(t)
	assert.Regexp(t, `(?m)^printf .* @EXPLICIT CHANNEL/linux-64/.* \| micromamba create `, plan)
	kiln("cache", "prune").with(sandbox.env...).run(t)
	assert.Equal(t, before, testkit.List(t, string(sandbox.dir)))
	assert.Empty(t, testkit.Read(t, sets[0].Prefix, "kiln-installed"))
}

func TestAnInstallDoesNotWaitForAnotherToolchains(t *testing.T) {
	t.Parallel()
	m := newCondaMirror(t)
	sandbox := newLockCache(t, "channel_alias: file://"+m.dir)
	// This is the lock that an install holds while it compiles its libraries.
	busy := sandbox.dir.Installing() + "-" + m.lock.ID()
	same, _ := sandbox.install(t, m.lock)
	m.lock.Name = "other"
	other, prefix := sandbox.install(t, m.lock)
	release, err := sandbox.dir.Use()
	require.NoError(t, err)
	require.NoError(t, errors.Join(release(), cache.Locked(t.Context(), busy, nil, func() error {
		other.run(t)
		assert.Contains(t, same.under("timeout", "2").fail(t), "waiting for another build")
		return nil
	})))
	expectSmallLock(t, prefix)
}
