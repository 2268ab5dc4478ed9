package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/wheel"
)

func (b *wheelBuild) repairer(p recipe.Package) wheel.Repair {
	env, tools := b.buildEnv(p), filepath.Join(b.installed[1].Prefix, "bin")
	r := wheel.Repair{
		Tools: tools, MacOSVersion: b.Settings.MacOSVersion, ABI: b.python().ABI(), Excluded: p.Excluded,
		Env: append(env, prepend(env, "PATH", tools), prepend(env, "LD_LIBRARY_PATH", b.libraryDirs()...)),
	}
	if p.OpenMPDir != "" && b.openMPRuntime() != "" {
		r.Excluded = append(slices.Clip(r.Excluded), filepath.Base(b.openMPRuntime()))
	}
	return r
}

func (b *wheelBuild) repair(ctx context.Context, p recipe.Package, w *wheel.Wheel, scratch string, log *proc.Log) (*wheel.Wheel, error) {
	if p.Finish != nil {
		if err := p.Finish(w); err != nil {
			return nil, err
		}
	}
	binaries, err := binary.ReadAll(ctx, w.Dir, nil)
	if err != nil {
		return nil, err
	}
	if err := b.addOpenMP(p, w, binaries); err != nil {
		return nil, err
	}
	if b.Settings.Wheels.Revision == 0 {
		if err := b.addListedLicences(p, w); err != nil {
			return nil, err
		}
		return b.repairer(p).Run(ctx, w, scratch, log)
	}
	repaired, err := b.repairer(p).Run(ctx, w, scratch, log)
	if err != nil {
		return nil, err
	}
	if err := b.addLicences(ctx, repaired, log); err != nil {
		return nil, err
	}
	if err := warnOfPthreadsBLAS(ctx, repaired, log); err != nil {
		return nil, err
	}
	return repaired, b.addDownloadedLicences(repaired)
}

// openMPRuntime is the locked one, or empty if the compiler is the machine's own GCC.
func (b *wheelBuild) openMPRuntime() string {
	switch {
	case b.Settings.Platform == target.MacOS:
		return filepath.Join(b.packages(images.MacOSOpenMP).Prefix, "lib", "libomp.dylib")
	case b.tools.Runtime != "":
		return filepath.Join(b.tools.Runtime, "libgomp.so.1")
	}
	return ""
}

var cmakeFalse = regexp.MustCompile(`(?i)^(0|off|no|false|n|)$`)

// addOpenMP bundles the runtime under its own name, and not the unique one that a repair would give it,
// so that extensions which are built on the package share it.
func (b *wheelBuild) addOpenMP(p recipe.Package, w *wheel.Wheel, binaries []binary.File) error {
	runtime := b.openMPRuntime()
	if p.OpenMPDir == "" || runtime == "" || cmakeFalse.MatchString(lookup(b.buildEnv(p), "USE_OPENMP")) {
		return nil
	}
	name := filepath.Base(runtime)
	if !slices.ContainsFunc(binaries, func(file binary.File) bool {
		return slices.ContainsFunc(file.Needs, func(needed string) bool { return path.Base(needed) == name })
	}) {
		return fmt.Errorf("nothing in the wheel links %s, so OpenMP was dropped: look above for why, or go without by --cmake-args -DUSE_OPENMP=OFF", name)
	}
	err := files.Copy(w.Path(p.OpenMPDir, name), os.DirFS(filepath.Dir(runtime)), name)
	if b.Settings.Platform == target.MacOS {
		// Xcode has no omp.h, and torch's headers include it.
		err = errors.Join(err, files.Copy(w.Path(p.OpenMPDir, "..", "include", "omp.h"), os.DirFS(b.packages(images.MacOSOpenMP).Prefix), "include/omp.h"))
	}
	return err
}

// warnOfPthreadsBLAS is for a system toolchain, whose OpenBLAS is most often the pthreads build.
func warnOfPthreadsBLAS(ctx context.Context, w *wheel.Wheel, log *proc.Log) error {
	binaries, err := binary.ReadAll(ctx, w.Dir, nil)
	if err != nil {
		return err
	}
	isOpenMP := func(name string) bool { return binary.OpenMPRuntime(name) != "" }
	hasOpenMP := slices.ContainsFunc(binaries, func(file binary.File) bool { return isOpenMP(file.Name) })
	for _, file := range binaries {
		isBLAS := strings.HasPrefix(path.Base(file.Name), "libopenblas")
		if isBLAS && hasOpenMP && !slices.ContainsFunc(file.Needs, isOpenMP) {
			log.Printf("warning: %s does not use OpenMP, so it can hang in a parallel region: "+
				"install your distribution's OpenMP build of OpenBLAS, or drop --toolchain system", file.Name)
		}
	}
	return nil
}
