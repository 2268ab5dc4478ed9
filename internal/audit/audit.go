// Package audit holds an output against what its manifest promises. Only the consumer's check runs anything.
package audit

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/wheel"
)

// check is one row of the audit.
type check struct {
	name   string
	run    func(context.Context, *subject, *Result) error
	remedy string
}

// Files is the one check that cannot be waived.
const Files = "files"

var checks = []check{
	{Files, checkFiles, "get the output again, or rebuild it with `kiln reproduce`"},
	{"architecture", checkArchitecture, "drop whatever in --cmake-args or the source chooses another target, or brings a ready-made binary"},
	{"cpu", checkCPU, "choose instructions with --cpu alone, and drop -march and the like from --cmake-args and the source"},
	{"gpu", checkGPU, "choose GPUs with --gpu-archs alone, and drop -gencode, --offload-arch and the like from --cmake-args and the source"},
	{"floor", checkFloor, "drop whatever links the builder's own libraries, or raise --macos-version"},
	{"search-paths", checkSearchPaths, "drop the -rpath or install name from --cmake-args or the source, or start it with $ORIGIN or @rpath"},
	{"libraries", checkLibraries, "link that library statically, or drop the option that links it"},
	{"build-paths", checkBuildPaths, "drop whatever in --cmake-args or the source writes that path, which makes the output differ between machines"},
	{"ggml", checkGGML, "build the engines together with build-stack, and drop whatever compiles ggml into one of them"},
	{"openmp", checkOpenMP, "drop the option that links the second runtime, or build with --no-openmp"},
	{"wheels", checkWheels, "build the wheel again, and do not rename it"},
	{"consumer", checkConsumer, "look at the command and its error: a library or a flag is missing from the output's packages"},
}

// Waivable lists the values of --waive.
func Waivable() (names []string) {
	for _, c := range checks[1:] {
		names = append(names, c.name)
	}
	return names
}

// Options say what an audit may use.
type Options struct {
	// Scratch is an empty directory, for what is unpacked and linked.
	Scratch string
	// BuildDirs must be in no file. Those of any other kiln are known by their shape.
	BuildDirs []string
	// Consumer is nil unless a program may be linked to the output, and run. NoConsumer then says why not.
	Consumer   *Consumer
	NoConsumer string
}

// subject is an output, with all that is read of it.
type subject struct {
	Options
	manifest.Manifest
	dir   string
	found []manifest.File
	// loose are the binaries of the directory itself, and packed those in its archives, under the archive's name.
	loose, packed []binary.File
	// unpacked maps the archives that kiln built to their content, and wheels those of them that are wheels.
	unpacked map[string]string
	wheels   map[string]*wheel.Wheel
	// unreadable lists what could not be read, with the reason.
	unreadable []string
	// unopened has the files and directories among those that could not even be hashed or listed.
	unopened map[string]error
	lost     loss
}

// Run audits the output in directory. Its error is for an audit that could not be done, and not for one that failed.
func Run(ctx context.Context, dir string, o Options) (Report, error) {
	s := &subject{Options: o, dir: dir, unpacked: map[string]string{}, wheels: map[string]*wheel.Wheel{}}
	if err := s.read(ctx); err != nil {
		return Report{}, err
	}
	report := Report{Passed: true, Built: s.built(), RunsOn: s.runsOn(), Sizes: s.sizes()}
	for _, c := range checks {
		result := Result{Name: c.name, Status: Passed}
		run := c.run
		if len(s.lost.links) > 0 && c.name != Files {
			run = skipForLostLinks
		}
		err := run(ctx, s, &result)
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
		if err != nil {
			return report, fmt.Errorf("check %s: %w", c.name, err)
		}
		if result.Status == Failed && c.name != Files && slices.Contains(s.Request.Waived, c.name) {
			result.Status = Waived
		}
		if len(result.Findings) > 0 && result.Remedy == "" {
			result.Remedy = c.remedy
		}
		report.Checks, report.Passed = append(report.Checks, result), report.Passed && result.Status != Failed
	}
	return report, nil
}

// skipForLostLinks stands in for a check that would report the loss as a missing or duplicate library.
func skipForLostLinks(_ context.Context, _ *subject, r *Result) error {
	return r.skip("the output's symbolic links are lost")
}

// compiledHere tells an engine's own binaries from those that are bundled with it.
func (s *subject) compiledHere(name string) bool {
	return s.Request.Wheels == nil && !strings.HasPrefix(name, target.RuntimeDir+"/")
}

// foreign reports whether the archives were made by others: published wheels, or libtorch from the user's wheel.
func (s *subject) foreign() bool {
	w := s.Request.Wheels
	return w != nil && (len(w.Pythons) == 0 || w.Profile != "" && w.Published())
}

func (s *subject) binaries() []binary.File { return slices.Concat(s.loose, s.packed) }

// exists reports whether a path leads to a file of the output, or of one of its archives.
func (s *subject) exists(name string) bool {
	dir := s.dir
	if archive, rest, _ := strings.Cut(name, "/"); s.unpacked[archive] != "" {
		dir, name = s.unpacked[archive], rest
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil
}
