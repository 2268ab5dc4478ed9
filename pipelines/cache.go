package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strconv"
	"time"

	"dagger.io/dagger"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/cache"
)

// Limits choose the most recently used compiled objects. A zero value sets no limit.
type Limits struct {
	MaxSize string
	MaxDays int
}

func (l Limits) flags() []string {
	return []string{"--max-size=" + l.MaxSize, "--max-days=" + strconv.Itoa(l.MaxDays)}
}

// ShowCache lists the volumes with their sizes.
func (p Pipeline) ShowCache(ctx context.Context) (string, error) {
	return stdout(ctx, p.withObjects().With(p.otherVolumes).With(cacheCommand("show")))
}

// PruneCache frees space in the volumes. Toolchains are layers, which the engine prunes by itself.
func (p Pipeline) PruneCache(ctx context.Context, limits Limits, all bool) (string, error) {
	// Only volumes are mounted there, so no build has left its marker.
	marked := p.withObjects().With(p.otherVolumes).WithNewFile(path.Join(string(cacheDir), cache.Marker), "")
	flags := append(limits.flags(), "--all="+strconv.FormatBool(all))
	return stdout(ctx, marked.With(cacheCommand("prune", flags...)))
}

const exportDir = "/export"

// ExportCache returns the compiled objects as they are now.
func (p Pipeline) ExportCache(ctx context.Context, limits Limits) (*dagger.Directory, error) {
	container := p.withObjects().With(cacheCommand("export", append(limits.flags(), "--output", exportDir)...))
	_, err := container.Sync(ctx)
	return container.Directory(exportDir), explain(err)
}

// ImportCache adds what ExportCache, or the command line's export, returned.
func (p Pipeline) ImportCache(ctx context.Context, export *dagger.Directory) (string, error) {
	container := p.withObjects().WithMountedDirectory(exportDir, export)
	return stdout(ctx, container.With(cacheCommand("load", "--from", exportDir)))
}

// CacheKey returns the key for a build's command line, of which package cli has the only parser.
func (p Pipeline) CacheKey(ctx context.Context, build string) (string, error) {
	return stdout(ctx, p.toolchain(nil).With(cacheCommand("key", "--build="+build)))
}

// withObjects returns a container with kiln and ccache's volume. A volume's content is in no key, so nothing that runs
// in this container may be cached.
func (p Pipeline) withObjects() *dagger.Container {
	return p.toolchain(nil).With(p.volume(cacheDir.Ccache(), dagger.CacheSharingModeShared)).With(uncached)
}

func (p Pipeline) otherVolumes(c *dagger.Container) *dagger.Container {
	return c.With(p.volume(cacheDir.Git(), dagger.CacheSharingModeLocked)).
		With(p.volume(cacheDir.Packages(), dagger.CacheSharingModeLocked)).
		With(p.volume(cacheDir.PythonPackages(), dagger.CacheSharingModeShared))
}

func uncached(c *dagger.Container) *dagger.Container {
	return c.WithEnvVariable("KILN_CALLED_AT", time.Now().Format(time.RFC3339Nano))
}

func cacheCommand(name string, flags ...string) dagger.WithContainerFunc {
	return func(c *dagger.Container) *dagger.Container {
		return c.WithExec(append([]string{program, "cache", name}, flags...))
	}
}

func stdout(ctx context.Context, c *dagger.Container) (string, error) {
	text, err := c.Stdout(ctx)
	return text, explain(err)
}

// checkCcache returns an error with a line for each bad setting.
func (p Pipeline) checkCcache() error {
	if p.Ccache.HasLogin() {
		return errors.New("--ccache-remote: Dagger prints its arguments, so take the credentials out of the URL, " +
			"change them, and pass them as --ccache-credentials env://NAME")
	}
	_, err := p.Ccache.Env()
	return err
}

// withCcache gives a compile its volume and settings. Only the secret is in the step's key.
func (p Pipeline) withCcache(c *dagger.Container) *dagger.Container {
	settings, _ := json.Marshal(p.Ccache) // strings always encode
	c = c.With(p.volume(cacheDir.Ccache(), dagger.CacheSharingModeShared)).
		WithVolatileVariable(plan.CcacheVariable, string(settings))
	if p.Ccache.Remote == "" || p.CcacheCredentials == nil {
		return c
	}
	return c.WithSecretVariable(ccache.CredentialsVariable, p.CcacheCredentials)
}
