package audit

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
	"dagger/kiln/internal/target/backend"
)

//go:embed consumer
var consumerFiles embed.FS

// Consumer is a toolchain with which to build a program against a tree, as the tree's users will.
type Consumer struct {
	Env []string
	// CC is the C compiler with its flags, and CMake is CMake with its options. PkgConfig is empty if there is none.
	CC, CMake, PkgConfig []string
	// Libraries is the loader's search path for the toolchain's libraries that the tree needs.
	Libraries string
}

// route is one way to link the program.
type route struct {
	// program is the name of the linked program, and label is the route's name in a finding.
	program, label string
	link           func(ctx context.Context, project string) error
}

func checkConsumer(ctx context.Context, s *subject, r *Result) error {
	if s.promises.Consumer == nil {
		return r.skip("the output does not contain ggml")
	}
	if s.IsSubset {
		return r.skip("the package has only what programs need at run time")
	}
	if s.Consumer == nil {
		return r.skip(s.NoConsumer)
	}
	project := filepath.Join(s.Scratch, "consumer")
	if err := s.writeConsumer(project); err != nil {
		return err
	}
	var notes []string
	if s.whyNotRun() != "" {
		notes = append(notes, s.whyNotRun())
	}
	routes := []route{{"through-cmake", "through cmake", s.linkWithCMake}}
	if s.Consumer.PkgConfig == nil {
		notes = append(notes, "there is no pkg-config to try")
	} else {
		routes = append(routes, route{pkgConfigProgram, "through pkg-config", s.linkWithPkgConfig})
		canClash := s.promises.Platform().OS.SymbolsInterpose
		if canClash && s.promises.Consumer.HidesSymbols && !s.promises.Consumer.Sanitized {
			routes = append(routes, route{bindingLoader, "as a binding", s.linkBinding})
		}
	}
	r.Note = strings.Join(notes, "; ")

	failures := make([]error, len(routes))
	var group sync.WaitGroup
	for i, route := range routes {
		group.Go(func() { failures[i] = s.linkAndRun(ctx, project, route) })
	}
	group.Wait()
	for i, err := range failures {
		if err != nil {
			r.failf("%s: %v", routes[i].label, err)
		}
	}
	return nil
}

func (s *subject) linkAndRun(ctx context.Context, project string, route route) error {
	if err := route.link(ctx, project); err != nil {
		return err
	}
	if s.whyNotRun() != "" {
		return nil
	}
	path := filepath.Join(s.dir, "lib") + ":" + s.Consumer.Libraries
	program := filepath.Join(project, route.program)
	return s.Consumer.run(ctx, []string{program, project}, "LD_LIBRARY_PATH="+path, "DYLD_LIBRARY_PATH="+path)
}

// whyNotRun returns "" if this machine can run the program.
func (s *subject) whyNotRun() string {
	switch {
	case !s.promises.Platform().RunsOnHost(s.promises.CPU):
		return "linked and not run, as it is for another CPU or system"
	case s.promises.HasGPU():
		return "linked and not run, as it would start a GPU's driver"
	case s.promises.Consumer.Sanitized:
		return "linked and not run, as a sanitizer does not start in every container"
	}
	return ""
}

// libraries lists the libraries that the program links.
func (s *subject) libraries() []string {
	var names []string
	for _, library := range s.promises.Consumer.Engines {
		names = append(names, library.Name)
	}
	return append(names, "ggml")
}

func (s *subject) writeConsumer(project string) error {
	var header strings.Builder
	if s.promises.Plugins() {
		header.WriteString("#define PLUGINS\n")
	}
	for i, library := range s.promises.Consumer.Engines {
		if library.CXXHeader {
			fmt.Fprintf(&header, "#if !__has_include(\"%[1]s.h\")\n#error there is no %[1]s.h\n#endif\n", library.Name)
		} else {
			fmt.Fprintf(&header, "#include \"%s.h\"\n", library.Name)
		}
		// The program refers to a function by the linker's name, so that it need not know the function's type.
		if symbol := s.firstFunction(library); symbol != "" {
			fmt.Fprintf(&header, "extern void engine%d(void) __asm__(%q);\n", i, symbol)
			fmt.Fprintf(&header, "void (*linked%[1]d)(void) = engine%[1]d;\n", i)
		}
	}
	own, err := fs.Sub(consumerFiles, "consumer")
	if err != nil {
		return err
	}
	if err := files.CopyAll(project, own); err != nil {
		return err
	}
	return files.Write(filepath.Join(project, "engines.h"), []byte(header.String()))
}

// firstFunction returns the linker's name for the first function of a library's C interface.
func (s *subject) firstFunction(library artifact.Library) string {
	for _, file := range s.loose {
		if !strings.HasPrefix(s.plainName(file.Name), "lib/lib"+library.Name+".") {
			continue
		}
		for _, symbol := range slices.Sorted(maps.Keys(file.Defines)) {
			if strings.HasPrefix(symbol, library.SymbolPrefix) {
				return file.Format.SymbolPrefix() + symbol
			}
		}
	}
	return ""
}

func (s *subject) linkWithCMake(ctx context.Context, project string) error {
	languages := "C"
	if s.promises.Has(backend.ROCm) {
		languages = "C;CXX" // ROCm's own packages need C++
	}
	configure := slices.Concat(s.Consumer.CMake, []string{
		"-S", project, "-B", project, "-Dkiln_DIR=" + filepath.Join(s.dir, "lib", "cmake", "kiln"),
		"-DLANGUAGES=" + languages, "-DLIBRARIES=" + strings.Join(s.libraries(), ";"),
	})
	if err := s.Consumer.run(ctx, configure); err != nil {
		return err
	}
	return s.Consumer.run(ctx, []string{s.Consumer.CMake[0], "--build", project})
}

const pkgConfigProgram = "through-pkg-config"

func (s *subject) linkWithPkgConfig(ctx context.Context, project string) error {
	return s.Consumer.Link(ctx, s.dir, s.libraries(),
		filepath.Join(project, "main.c"), "-o", filepath.Join(project, pkgConfigProgram))
}

// Link runs the C compiler with args, and then with pkg-config's flags for some libraries of the tree in dir.
func (c *Consumer) Link(ctx context.Context, dir string, libraries []string, args ...string) error {
	text, err := proc.Command{
		Args: slices.Concat(c.PkgConfig, []string{"--cflags", "--libs"}, libraries),
		Env:  append(slices.Clip(c.Env), "PKG_CONFIG_PATH="+filepath.Join(dir, "lib", "pkgconfig")),
	}.Output(ctx)
	if err != nil {
		return err
	}
	flags, err := shellquote.Split(text)
	if err != nil {
		return err
	}
	return c.run(ctx, slices.Concat(c.CC, args, flags))
}

// run returns an error with the command and its last lines of output.
func (c *Consumer) run(ctx context.Context, args []string, env ...string) error {
	command := proc.Command{Args: args, Env: slices.Concat(c.Env, env)}
	out, err := command.Stream(ctx, io.Discard)
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	return fmt.Errorf("%s: %w\n%s", command, err, strings.Join(lines[max(0, len(lines)-8):], "\n"))
}
