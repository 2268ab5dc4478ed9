// Package pipelines is kiln's Dagger graph. It prepares containers and runs the command line in them, one exec for
// each step. All the build logic is in that program.
package pipelines

import (
	"path"

	"dagger.io/dagger"

	"dagger/kiln/images"
	"dagger/kiln/internal/cli/standalone"
	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/sys/cache"
)

const (
	cacheDir = cache.Dir("/kiln")
	program  = standalone.Path
	// The toolchains are built for this platform, so an Apple laptop's engine emulates it and gives the same bytes.
	platform = dagger.Platform("linux/amd64")
)

// Pipeline builds on one Dagger engine.
type Pipeline struct {
	Client *dagger.Client
	// Program is a static build of kiln for linux/amd64. If it is nil, kiln is compiled from Module, its own source.
	Program *dagger.File
	Module  *dagger.Directory
	// Base replaces images.Base if it is set.
	Base *dagger.Container
	// GitCredentials is optional, and in the format of source.CredentialsVariable.
	GitCredentials *dagger.Secret
	// Ccache holds no credentials. CcacheCredentials is optional, and in the format of ccache.CredentialsVariable.
	Ccache            ccache.Settings
	CcacheCredentials *dagger.Secret

	// rocm, if set, replaces the base under the toolchain.
	rocm *dagger.Container
	// enginePlatform is set by ForEngine.
	enginePlatform dagger.Platform
}

func (p Pipeline) base() *dagger.Container {
	if p.Base != nil {
		return p.Base
	}
	return p.pull(images.Base)
}

func (p Pipeline) pull(image string) *dagger.Container {
	return p.Client.Container(dagger.ContainerOpts{Platform: platform}).From(image)
}

func (p Pipeline) builder() *dagger.Container { return p.asBuilder(p.base()) }

// asBuilder runs an image as root, who can write to volumes.
func (p Pipeline) asBuilder(image *dagger.Container) *dagger.Container {
	for _, setting := range emulationVariables(p.enginePlatform) {
		image = image.WithEnvVariable(setting.name, setting.value)
	}
	return image.WithUser("0:0").WithoutEntrypoint().WithEnvVariable(cache.Variable, string(cacheDir))
}

// install runs a command that installs packages. Their volume is locked, so it is mounted for that command alone.
func (p Pipeline) install(command ...string) dagger.WithContainerFunc {
	return func(c *dagger.Container) *dagger.Container {
		return c.With(p.volume(cacheDir.Packages(), dagger.CacheSharingModeLocked)).
			WithEnvVariable("CONDA_PKGS_DIRS", cacheDir.Packages()).
			WithExec(command).
			WithoutEnvVariable("CONDA_PKGS_DIRS").
			WithoutMount(cacheDir.Packages())
	}
}

// volume mounts the cache volume that is named after the directory.
func (p Pipeline) volume(dir string, sharing dagger.CacheSharingMode) dagger.WithContainerFunc {
	return func(c *dagger.Container) *dagger.Container {
		return c.WithMountedCache(dir, p.cacheVolume(dir), dagger.ContainerWithMountedCacheOpts{Sharing: sharing})
	}
}

func (p Pipeline) cacheVolume(dir string) *dagger.CacheVolume {
	return p.Client.CacheVolume("kiln-" + path.Base(dir))
}

func onPath(dir string) dagger.WithContainerFunc {
	return func(c *dagger.Container) *dagger.Container {
		return c.WithEnvVariable("PATH", dir+":${PATH}", dagger.ContainerWithEnvVariableOpts{Expand: true})
	}
}

// git returns a container with git. Its install uses no volume, so that it need not wait for a toolchain's install.
func (p Pipeline) git() *dagger.Container {
	const prefix, downloads = "/opt/kiln-git", "/kiln-downloads"
	return p.builder().
		WithMountedTemp(downloads).WithEnvVariable("CONDA_PKGS_DIRS", downloads).
		WithExec(images.Git.Lock().InstallArgs(prefix)).
		WithoutEnvVariable("CONDA_PKGS_DIRS").WithoutMount(downloads).
		With(onPath(prefix + "/bin"))
}

// bootstrap returns a container with Go.
func (p Pipeline) bootstrap() *dagger.Container {
	const prefix = "/opt/kiln-bootstrap"
	return p.builder().With(p.install(images.Bootstrap.Lock().InstallArgs(prefix)...)).With(onPath(prefix + "/bin"))
}

func (p Pipeline) withKiln(c *dagger.Container) *dagger.Container {
	if p.Program != nil {
		return c.WithFile(program, p.Program)
	}
	return c.WithFile(program, p.compileKiln())
}

func (p Pipeline) compileKiln() *dagger.File {
	source := p.Module.Filter(dagger.DirectoryFilterOpts{
		Include: []string{"go.mod", "go.sum", "cmd", "images", "internal"},
		Exclude: []string{"**/*_test.go", "internal/dagger", "internal/telemetry"},
	})
	built := p.bootstrap().
		With(p.volume("/go", dagger.CacheSharingModeShared)).
		WithEnvVariable("GOMODCACHE", "/go/modules").WithEnvVariable("GOCACHE", "/go/build").
		WithEnvVariable("GOTOOLCHAIN", "local").WithEnvVariable("CGO_ENABLED", "0").
		WithMountedDirectory("/module", source).WithWorkdir("/module").
		WithExec([]string{"go", "build", "-trimpath", "-buildvcs=false", "-o", program, "./cmd/kiln"})
	// By content, so that a change that leaves the program the same leaves every step cached.
	return built.Directory(path.Dir(program)).File(path.Base(program))
}
