// Package audit checks an output against what its artifact promises. Only the consumer check runs anything.
package audit

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/target/platform"
)

// check is one row of the audit.
type check struct {
	name   string
	run    func(context.Context, *subject, *Result) error
	remedy string
}

const (
	// Files is the only check that cannot be waived.
	Files = "files"
	// Wheels is the check that each wheel keeps the promises of its own tags.
	Wheels = "wheels"
)

var checks = []check{
	{Files, checkFiles, "get the output again, or rebuild it with `kiln reproduce`"},
	{
		"architecture", checkArchitecture,
		"drop whatever in --cmake-args or the source chooses another target, or brings a ready-made binary",
	},
	{"cpu", checkCPU, cpuRemedy},
	{
		"gpu", checkGPU,
		"choose GPUs with --gpu-archs alone, " +
			"and drop -gencode, --offload-arch and the like from --cmake-args and the source",
	},
	{"floor", checkMinimumVersion, "drop whatever links the builder's own libraries"},
	{
		"search-paths", checkSearchPaths,
		"drop the -rpath or install name from --cmake-args or the source, or start it with $ORIGIN or @rpath",
	},
	{"libraries", checkLibraries, "link that library statically, or drop the option that links it"},
	{
		"dyld", checkDyld,
		"drop whatever in --cmake-args or the source passes that option to the linker, or edits the linked file",
	},
	{
		"build-paths", checkBuildPaths,
		"drop whatever in --cmake-args or the source writes that path, which makes the output differ between machines",
	},
	{"ggml", checkGGML, "build the engines together with build-stack, and drop whatever compiles ggml into an engine"},
	{"openmp", checkOpenMP, "drop the option that links the second runtime"},
	{Wheels, checkWheels, "build the wheel again, and do not rename it"},
	{
		"consumer", checkConsumer,
		"look at the command and its error: a library or a flag is missing from the output's packages",
	},
}

// Waivable lists the checks that --waive can name.
func Waivable() []string {
	var names []string
	for _, c := range checks {
		if c.name != Files {
			names = append(names, c.name)
		}
	}
	return names
}

// Options say what an audit may use.
type Options struct {
	// Scratch is an empty directory, for what is unpacked and linked.
	Scratch string
	// BuildDirs lists paths that no file may contain. The build directories of any other kiln are known by their shape.
	BuildDirs []string
	// Consumer is nil unless a program may be linked to the output and run. NoConsumer then says why not.
	Consumer   *Consumer
	NoConsumer string
	// IsSubset says that the output is a package without the files that only a build needs.
	IsSubset bool
}

// subject is an output, with everything that has been read of it.
type subject struct {
	Options
	dir      string
	manifest manifest.Manifest
	promises artifact.Promises

	found []manifest.File
	// loose has the binaries in the directory itself, or in a binding's packages.
	// packed has the binaries in its archives, each below the archive's
	// name.
	loose, packed []binary.File
	// unpacked maps each archive that kiln built to the directory with its content. wheels has the wheels among those.
	unpacked map[string]string
	wheels   map[string]*wheel.Wheel
	// unreadable lists each file that could not be read, with the reason.
	unreadable []string
	// unopened has the files and directories that could not even be hashed or listed.
	unopened map[string]error
	lost     loss
}

// Run audits the output in dir, whose manifest is m. It returns an error if the audit could not be done, and not if the
// output failed the audit.
func Run(ctx context.Context, dir string, m manifest.Manifest, promises artifact.Promises, o Options) (Report, error) {
	s := &subject{
		Options: o, dir: dir, manifest: m, promises: promises,
		unpacked: map[string]string{}, wheels: map[string]*wheel.Wheel{},
	}
	if err := s.read(ctx); err != nil {
		return Report{}, err
	}
	report := Report{Passed: true, Built: s.built(), RunsOn: s.runsOn(), Sizes: s.sizes()}
	report.NVIDIADriver, report.Driver = s.nvidiaDriver()
	for _, c := range checks {
		result, err := s.run(ctx, c)
		if err != nil {
			return report, err
		}
		report.Checks = append(report.Checks, result)
		if result.Status == Failed {
			report.Passed = false
		}
	}
	return report, nil
}

func (s *subject) run(ctx context.Context, c check) (Result, error) {
	result := Result{Name: c.name, Status: Passed}
	if len(s.lost.links) > 0 && c.name != Files {
		// The check would report the loss as a missing or duplicate library.
		err := result.skip("the output's symbolic links are lost")
		return result, err
	}
	err := s.runOnHalves(ctx, c, &result)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if err != nil {
		return result, fmt.Errorf("check %s: %w", c.name, err)
	}
	if result.Status == Failed && c.name != Files && slices.Contains(s.manifest.Request.Waived, c.name) {
		result.Status = Waived
	}
	if len(result.Findings) > 0 && result.Remedy == "" {
		result.Remedy = c.remedy + s.remedyByFlag(c.name)
	}
	return result, nil
}

// lacksGGML reports whether ggml's own libraries have been left out of the output.
func (s *subject) lacksGGML() bool { return s.IsSubset && !s.promises.Shared || s.promises.IsBinding }

// isCompiledHere tells an engine's own loose binaries from the binaries that are bundled with them.
func (s *subject) isCompiledHere(name string) bool {
	return !s.promises.Packed && !strings.HasPrefix(name, platform.RuntimeDir+"/")
}

func (s *subject) revision() int {
	if wheels := s.manifest.Request.Wheels; wheels != nil {
		return wheels.Revision
	}
	return s.manifest.Request.Revision
}

func (s *subject) binaries() []binary.File { return slices.Concat(s.loose, s.packed) }

// locate returns the directory that has a file of the output or of one of its archives, and the file's name there.
func (s *subject) locate(name string) (dir, inside string) {
	archive, inside, _ := strings.Cut(name, "/")
	if s.unpacked[archive] != "" {
		return s.unpacked[archive], inside
	}
	return s.dir, name
}

// exists reports whether a path leads to a file of the output, or of one of its archives.
func (s *subject) exists(name string) bool {
	dir, name := s.locate(name)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil
}
