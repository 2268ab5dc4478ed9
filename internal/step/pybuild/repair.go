package pybuild

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/images"
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

func (b *builder) repairer(p engine.Package) wheel.Repair {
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

// repair bundles the libraries that the wheel needs, with their licences.
func (b *builder) repair(ctx context.Context, p engine.Package, w *wheel.Wheel, scratch string, log *proc.Log) (
	*wheel.Wheel, error,
) {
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
	repaired, err := b.repairer(p).Run(ctx, w, scratch, log)
	if err != nil {
		return nil, err
	}
	if err := repaired.AlignStringTables(ctx); err != nil {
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

// openMPRuntime returns the path of the locked OpenMP runtime, or "" if the compiler is the system's GCC.
func (b *builder) openMPRuntime() string {
	switch {
	case b.Settings.UsesSDK():
		return filepath.Join(b.packages(images.MacOSOpenMP).Prefix, "lib", "libomp.dylib")
	case b.Tools.Runtime != "":
		return filepath.Join(b.Tools.Runtime, "libgomp.so.1")
	}
	return ""
}

var cmakeFalse = regexp.MustCompile(`(?i)^(0|off|no|false|n|)$`)

// addOpenMP bundles the OpenMP runtime under its own name, so that extensions which are built on the package share the
// runtime. A repair would give the runtime a unique name.
func (b *builder) addOpenMP(p engine.Package, w *wheel.Wheel, binaries []binary.File) error {
	runtime := b.openMPRuntime()
	isOff := cmakeFalse.MatchString(proc.Lookup(b.buildEnv(p), "USE_OPENMP"))
	if p.OpenMPDir == "" || runtime == "" || isOff {
		return nil
	}
	name := filepath.Base(runtime)
	linksRuntime := func(file binary.File) bool {
		return slices.ContainsFunc(file.Needs, func(needed string) bool { return path.Base(needed) == name })
	}
	if !slices.ContainsFunc(binaries, linksRuntime) {
		return fmt.Errorf("nothing in the wheel links %s, so OpenMP was dropped: "+
			"look above for why, or go without by --cmake-args -DUSE_OPENMP=OFF", name)
	}
	if err := files.Copy(w.Path(p.OpenMPDir, name), os.DirFS(filepath.Dir(runtime)), name); err != nil {
		return err
	}
	if !b.Settings.UsesSDK() {
		return nil
	}
	// Xcode has no omp.h, and the package's headers include it.
	openMP := os.DirFS(b.packages(images.MacOSOpenMP).Prefix)
	return files.Copy(w.Path(p.OpenMPDir, "..", "include", "omp.h"), openMP, "include/omp.h")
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
