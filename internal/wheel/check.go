package wheel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/platform"
)

var (
	// A module for one version of CPython: its ABI without the cp, and its system.
	moduleSuffix = regexp.MustCompile(`\.cpython-(\d+t?)-([\w-]+)\.so$`)
	platformTag  = regexp.MustCompile(`^([a-z]+)_(\d+)_(\d+)_(\w+)$`)
)

// Promise returns the platform that the tags name, or nil, and the oldest glibc or macOS among the tags.
func (n Name) Promise() (target *platform.Platform, minimum string) {
	for _, tag := range n.Platforms {
		match := platformTag.FindStringSubmatch(tag)
		if match == nil {
			continue
		}
		for _, candidate := range platform.All {
			if candidate.WheelTag != (platform.WheelTag{System: match[1], Processor: match[4]}) {
				continue
			}
			target = candidate
			version := match[2] + "." + match[3]
			if minimum == "" || binary.Older(version, minimum) {
				minimum = version
			}
		}
	}
	return target, minimum
}

// Check refuses a wheel whose binaries are not what its tags promise, or that would not load once it is installed.
func (w *Wheel) Check(ctx context.Context) error {
	binaries, unreadable := binary.ReadAll(ctx, w.Dir, nil)
	errs := []error{unreadable}
	var runtimes []string
	for _, file := range binaries {
		if err := w.checkBinary(file); err != nil {
			errs = append(errs, fmt.Errorf("%s %w", file.Name, err))
		}
		if binary.OpenMPRuntime(file.Name) != "" {
			runtimes = append(runtimes, file.Name)
		}
	}
	if len(runtimes) > 1 {
		errs = append(errs, fmt.Errorf("it has more than one OpenMP runtime, which aborts or slows a program: %s; drop what links the second",
			strings.Join(runtimes, ", ")))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%s is not fit to publish:\n%w", w.Name, err)
	}
	return nil
}

func (w *Wheel) checkBinary(file binary.File) error {
	target, floor := w.Promise()
	module := moduleSuffix.FindStringSubmatch(file.Name)
	switch {
	case target == nil || file.Platform != target.Name:
		return fmt.Errorf("is for %s, which is not the wheel's platform: remove what an earlier build left in the source", file.Platform)
	case module != nil && (!slices.Contains(w.ABIs, "cp"+module[1]) || module[2] != target.PythonSystem):
		return errors.New("is named for another Python than the wheel's: remove what an earlier build left in the source")
	case binary.Older(floor, file.Floor):
		return fmt.Errorf("needs version %s of the system, and the tag promises %s: raise --macos-version, or drop the option that asks for more", file.Floor, floor)
	case file.Format == binary.MachO && !file.Signed && !file.Archive:
		return errors.New("has no signature, so macOS would not load it: drop the option that removes it")
	}
	if i := slices.IndexFunc(file.RPaths, path.IsAbs); i >= 0 {
		return fmt.Errorf("looks for libraries in the builder's %s: drop the option that adds it", file.RPaths[i])
	}
	for _, needed := range file.Needs {
		if file.Format == binary.MachO && !target.OS.SystemLibraries.MatchString(needed) && !file.Finds(needed, files.In(os.DirFS(w.Dir))) {
			return fmt.Errorf("loads %s, which it would find neither in the wheel nor in macOS: drop the option that links it", needed)
		}
	}
	return nil
}
