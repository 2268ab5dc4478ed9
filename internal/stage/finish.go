package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dagger/kiln/images"
	"dagger/kiln/internal/audit"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/sbom"
	"dagger/kiln/internal/toolchain"
	"dagger/kiln/internal/version"
)

// Note is the file in which a stage leaves its lines of the build's summary. It is no output, and so in no key.
func (s Stage) Note() string {
	if s.Compile == nil && s.Wheels == nil && s.Assemble == nil && s.Collect == nil {
		return ""
	}
	return notePath(s.Name)
}

func notePath(stage string) string { return "notes/" + stage }

// Summary joins the stages' notes, with the last stage's first.
func Summary(notes []string, took time.Duration) string {
	last := len(notes) - 1
	return fmt.Sprintf("\n%s%stime     %.1f s\n", notes[last], strings.Join(notes[:last], ""), took.Seconds())
}

// finish describes the Tree, and audits it. consumer may be nil.
func finish(ctx context.Context, env Env, m manifest.Manifest, consumer *audit.Consumer, log *proc.Log) error {
	out, scratch := env.path(Tree), env.path("build", "audit")
	m.Kiln = version.Number
	licences, err := readSubmoduleLicences(env, m.Sources)
	if err != nil {
		return err
	}
	if err := sbom.Write(ctx, out, m, licences); err != nil {
		return err
	}
	if err := m.WriteContext(ctx, out); err != nil {
		return err
	}
	report, err := audit.Run(ctx, out, audit.Options{Scratch: scratch, BuildDirs: []string{env.Work, env.Cache.Toolchains()}, Consumer: consumer})
	if err := errors.Join(err, os.RemoveAll(scratch)); err != nil {
		return err
	}
	return errors.Join(report.Err(), files.Write(env.path(notePath(log.Label())), []byte(report.Remarks()+report.Summary())))
}

// ConsumerLocks names what NewConsumer installs.
func ConsumerLocks(spec toolchain.Spec) []string {
	if spec.Pinned() {
		return append(spec.Locks(), spec.Ref(images.PkgConfig.Name))
	}
	return spec.Locks()
}

// NewConsumer prepares a toolchain to link a program against the tree in directory. sdk may be empty.
func NewConsumer(ctx context.Context, env Env, spec toolchain.Spec, dir, sdk string, log *proc.Log) (*audit.Consumer, error) {
	tools, err := spec.Locate(ctx, env.Cache)
	if err != nil {
		return nil, err
	}
	w := workshop{env: env, spec: spec, tools: tools, dir: env.path("build", "audit")}
	c := &audit.Consumer{Env: w.environment(""), CC: tools.CCommand()}
	missing := tools.Missing()
	if spec.Pinned() {
		sets, err := spec.Find(env.Cache, images.PkgConfig.Name)
		if err != nil {
			return nil, err
		}
		missing, c.PkgConfig = append(missing, sets...), []string{filepath.Join(sets[0].Prefix, "bin", "pkgconf")}
	} else if program, err := exec.LookPath("pkg-config"); err == nil {
		c.PkgConfig = []string{program}
	}
	if c.PkgConfig != nil {
		c.PkgConfig = append(c.PkgConfig, "--define-variable=cudaroot="+tools.CUDARoot(), "--define-variable=rocmroot="+tools.ROCm)
	}
	roots := []string{dir}
	c.CMake = slices.Concat([]string{tools.CMake, "-GNinja", "-DCMAKE_MAKE_PROGRAM=" + tools.Ninja, list("CMAKE_PREFIX_PATH", tools.Prefixes...)}, tools.Options)
	if sdk != "" {
		c.Env, roots = append(c.Env, "SDKROOT="+sdk), append(roots, sdk)
	}
	c.CMake = append(c.CMake, w.findOptions(roots...)...)

	// The backends' libraries are where a user's machine would have them installed.
	var linker []string
	for _, libraries := range tools.LibraryDirs() {
		if spec.MacOSVersion == "" {
			linker = append(linker, "-L"+libraries, "-Wl,-rpath-link,"+libraries)
		}
	}
	c.CC, c.Env = append(c.CC, linker...), append(c.Env, "LDFLAGS="+strings.Join(linker, " "))
	c.Libraries = strings.Trim(strings.Join(append(tools.LibraryDirs(), tools.Runtime, lookup(c.Env, "LD_LIBRARY_PATH")), ":"), ":")
	return c, errors.Join(toolchain.Install(ctx, missing, env.Cache, log), os.MkdirAll(w.temp(), 0o755))
}
