package audit

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sys/cpu"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/target"
)

//go:embed consumer
var consumerFiles embed.FS

// Consumer is a toolchain with which to build a program against a tree, as its users will.
type Consumer struct {
	Env []string
	// CC is a C compiler with its flags, and CMake the same for CMake. PkgConfig is empty if there is none.
	CC, CMake, PkgConfig []string
	// Libraries is the search path of what the toolchain has and the tree needs.
	Libraries string
}

func checkConsumer(ctx context.Context, s *subject, r *Result) error {
	switch {
	case s.Request.Wheels != nil || s.Request.CPU == "":
		return r.skip("this is no tree of ggml")
	case s.Consumer == nil:
		return r.skip(s.NoConsumer)
	}
	project := filepath.Join(s.Scratch, "consumer")
	libraries, err := s.writeConsumer(project)
	if err != nil {
		return err
	}
	ways := map[string]func(context.Context, string, []string) error{"through-cmake": s.linkWithCMake, "through-pkg-config": s.linkWithPkgConfig}
	notes := []string{s.whyNotRun()}
	if s.Consumer.PkgConfig == nil {
		delete(ways, "through-pkg-config")
		notes = append(notes, "there is no pkg-config to try")
	}
	names, failures := slices.Sorted(maps.Keys(ways)), make([]error, len(ways))
	var both sync.WaitGroup
	for i, way := range names {
		both.Go(func() {
			if failures[i] = ways[way](ctx, project, libraries); failures[i] == nil && notes[0] == "" {
				path := filepath.Join(s.dir, "lib") + ":" + s.Consumer.Libraries
				failures[i] = s.Consumer.run(ctx, []string{filepath.Join(project, way)}, "LD_LIBRARY_PATH="+path, "DYLD_LIBRARY_PATH="+path)
			}
		})
	}
	if both.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}
	for i, err := range failures {
		if err != nil {
			r.failf("%s: %v", strings.Replace(names[i], "-", " ", 1), err)
		}
	}
	r.Note = strings.Trim(strings.Join(notes, "; "), "; ")
	return nil
}

// writeConsumer returns the libraries that the program links.
func (s *subject) writeConsumer(project string) ([]string, error) {
	var libraries []string
	var header strings.Builder
	if s.Request.Plugins() {
		header.WriteString("#define PLUGINS\n")
	}
	for i, engine := range recipe.Engines {
		if !slices.Contains(s.Request.Engines, engine.Name) {
			continue
		}
		libraries = append(libraries, engine.Name)
		include := "#include \"%s.h\"\n"
		if engine == recipe.StableDiffusion {
			// Upstream compiles its header only as C++, so the program only asks that it be there.
			include = "#if !__has_include(\"%[1]s.h\")\n#error there is no %[1]s.h\n#endif\n"
		}
		fmt.Fprintf(&header, include, engine.Name)
		// By the linker's name for it, so that the program need not know its type.
		if symbol := s.functionOf(engine); symbol != "" {
			fmt.Fprintf(&header, "extern void engine%[1]d(void) __asm__(\"%[2]s\");\nvoid (*linked%[1]d)(void) = engine%[1]d;\n", i, symbol)
		}
	}
	own, err := fs.Sub(consumerFiles, "consumer")
	if err != nil {
		return nil, err
	}
	return append(libraries, recipe.GGML.Name), errors.Join(os.CopyFS(project, own), files.Write(filepath.Join(project, "engines.h"), []byte(header.String())))
}

// functionOf returns the first function of an engine's C interface.
func (s *subject) functionOf(engine *recipe.Recipe) string {
	for _, file := range s.loose {
		for _, symbol := range slices.Sorted(maps.Keys(file.Defines)) {
			if strings.HasPrefix(file.Name, "lib/lib"+engine.Name+".") && strings.HasPrefix(symbol, engine.Short+"_") {
				return map[bool]string{true: "_"}[file.Platform == target.MacOS] + symbol
			}
		}
	}
	return ""
}

func (s *subject) linkWithCMake(ctx context.Context, project string, libraries []string) error {
	languages := "C"
	if s.Request.Has(target.ROCm) {
		languages = "C;CXX" // for ROCm's own packages
	}
	c := s.Consumer
	if err := c.run(ctx, slices.Concat(c.CMake, []string{
		"-S", project, "-B", project, "-Dkiln_DIR=" + filepath.Join(s.dir, "lib", "cmake", "kiln"),
		"-DLANGUAGES=" + languages, "-DLIBRARIES=" + strings.Join(libraries, ";"),
	})); err != nil {
		return err
	}
	return c.run(ctx, []string{c.CMake[0], "--build", project})
}

func (s *subject) linkWithPkgConfig(ctx context.Context, project string, libraries []string) error {
	c := s.Consumer
	text, err := proc.Command{
		Args: slices.Concat(c.PkgConfig, []string{"--cflags", "--libs"}, libraries),
		Env:  append(slices.Clip(c.Env), "PKG_CONFIG_PATH="+filepath.Join(s.dir, "lib", "pkgconfig")),
	}.Output(ctx)
	if err != nil {
		return err
	}
	flags, err := shellquote.Split(text)
	if err != nil {
		return err
	}
	return c.run(ctx, slices.Concat(c.CC, []string{filepath.Join(project, "main.c"), "-o", filepath.Join(project, "through-pkg-config")}, flags))
}

// run's error has the command and the last of what it printed.
func (c *Consumer) run(ctx context.Context, args []string, env ...string) error {
	command := proc.Command{Args: args, Env: slices.Concat(c.Env, env)}
	out, err := command.Stream(ctx, io.Discard)
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	return fmt.Errorf("%s: %w\n%s", command, err, strings.Join(lines[max(0, len(lines)-8):], "\n"))
}

// whyNotRun is empty if this machine can run the program.
func (s *subject) whyNotRun() string {
	x86 := cpu.X86
	has := map[string]bool{
		"baseline": true, target.AllCPUs: true, target.Native: true, "dotprod": cpu.ARM64.HasASIMDDP || runtime.GOOS == "darwin",
		"avx2": x86.HasAVX2 && x86.HasBMI2 && x86.HasFMA, "avx512": x86.HasAVX512VL && x86.HasAVX512BW && x86.HasAVX512DQ, "amx": x86.HasAMXBF16,
	}
	switch {
	case s.Request.Platform != runtime.GOOS+"/"+runtime.GOARCH || !has[s.Request.CPU]:
		return "linked and not run, as it is for another CPU"
	case slices.ContainsFunc(s.Request.Backends, func(backend string) bool { return backend != target.BLAS }):
		return "linked and not run, as it would start a GPU's driver"
	}
	return ""
}
