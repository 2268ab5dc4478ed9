package container

import (
	"cmp"
	"path"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/images"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/cache"
)

const (
	// Platform is what the toolchains are built for, so an Apple laptop's engine emulates it and gives the same bytes.
	Platform = "linux/amd64"
	// Program is where a container has kiln.
	Program = "/usr/local/bin/kiln"
	// CacheDir is a container's cache directory.
	CacheDir = cache.Dir("/kiln")
	// DownloadsDir is where an install keeps the packages' archives.
	DownloadsDir = "/kiln-downloads"
)

// Settings hold for every function of one call.
type Settings struct {
	// Inputs has the names of the inputs that the call has.
	Inputs map[string]bool
	// EnginePlatform is the engine's own platform.
	EnginePlatform string
	// Stamp differs in each call. It keeps a command from being cached.
	Stamp string
}

// Planner makes containers. It asks no engine.
type Planner struct {
	Settings
	// base is under every container, except that rocm, if set, is under the toolchains.
	base, rocm *Container
}

// NewPlanner plans on the user's base if there is one, and otherwise on kiln's.
func NewPlanner(s Settings) Planner {
	if s.Inputs[BaseInput] {
		return Planner{Settings: s, base: &Container{Input: BaseInput}}
	}
	return Planner{Settings: s, base: &Container{Image: images.Base}}
}

// For returns the planner for a build. A build for ROCm runs in AMD's image, unless the user has given a base.
func (p Planner) For(r spec.Resolved) Planner {
	if !r.Tools.ROCm || p.Inputs[BaseInput] {
		return p
	}
	return p.onROCm(&Container{Image: r.ROCmImage})
}

// onROCm puts the toolchains in an image with ROCm. kiln's own base gives that image micromamba, and fetches the
// sources.
func (p Planner) onROCm(image *Container) Planner {
	p.base = &Container{Image: images.Base}
	micromamba := Mount{"/usr/local/bin/micromamba", p.base.dir("/").file("bin/micromamba")}
	p.rocm = &Container{From: image, Copies: []Mount{micromamba}}
	return p
}

// builder runs an image as root, who can write to volumes.
func (p Planner) builder(image *Container) *Container {
	env := append(emulationVariables(p.EnginePlatform), Variable{cache.Variable, string(CacheDir)})
	return &Container{From: image, User: "0:0", Env: env}
}

// volume is named after its directory.
func volume(dir string) Volume { return Volume{Name: "kiln-" + path.Base(dir), Path: dir} }

func lockedVolume(dir string) Volume {
	v := volume(dir)
	v.Locked = true
	return v
}

var downloads = Volume{Name: volume(CacheDir.Packages()).Name, Path: DownloadsDir}

// toolchain returns a container with kiln and the locks. Each lock is a layer, so builds share the compilers' layer.
func (p Planner) toolchain(locks ...string) *Container {
	c := p.withKiln(p.builder(cmp.Or(p.rocm, p.base)))
	for _, lock := range locks {
		c = &Container{
			From: c, Volumes: []Volume{downloads}, Args: []string{Program, plan.InstallCommand, lock, downloads.Path},
		}
	}
	return c
}

// git returns a container with git and kiln. Only kiln can lock the volume of downloads, so the install uses none.
func (p Planner) git() *Container {
	installed := p.install(images.Git)
	installed.Temps = []string{DownloadsDir}
	return p.withKiln(&Container{From: installed, PathPrefix: prefixOf(images.Git) + "/bin"})
}

func prefixOf(lock images.Toolchain) string { return "/opt/kiln-" + lock.Name }

// install installs a lock without kiln.
func (p Planner) install(lock images.Toolchain) *Container {
	script := "/kiln-install-" + lock.Name + ".sh"
	return &Container{
		From: p.builder(p.base), Env: []Variable{{"CONDA_PKGS_DIRS", DownloadsDir}},
		Copies: []Mount{textFile(script, shellquote.Join(lock.Lock().InstallArgs(prefixOf(lock))...))},
		Args:   []string{"/bin/sh", script},
	}
}

func (p Planner) withKiln(c *Container) *Container {
	program := Source{Input: ProgramInput, IsFile: true}
	if !p.Inputs[ProgramInput] {
		program = p.compileKiln()
	}
	return &Container{From: c, Copies: []Mount{{Program, program}}}
}

func (p Planner) compileKiln() Source {
	const module = "/module"
	withGo := p.install(images.Bootstrap)
	withGo.Temps = []string{DownloadsDir}
	source := Source{
		Input:   ModuleInput,
		Include: []string{"go.mod", "go.sum", "cmd", "images", "internal", "pipelines/otel"},
		Exclude: []string{"internal/dagger", "internal/telemetry"},
	}
	built := &Container{
		From: withGo, PathPrefix: prefixOf(images.Bootstrap) + "/bin", Volumes: []Volume{volume("/go")},
		Env: []Variable{
			{"GOMODCACHE", "/go/modules"}, {"GOCACHE", "/go/build"}, {"GOTOOLCHAIN", "local"}, {"CGO_ENABLED", "0"},
		},
		Mounts: []Mount{{module, source}}, Workdir: module,
		Args: []string{"go", "build", "-trimpath", "-buildvcs=false", "-o", Program, "./cmd/kiln"},
	}
	// A change that leaves the program the same leaves every step cached.
	return built.dir(path.Dir(Program)).file(path.Base(Program))
}

// uncached is the variable that makes a command run again in each call.
func (p Planner) uncached() Variable { return Variable{"KILN_CALLED_AT", p.Stamp} }
