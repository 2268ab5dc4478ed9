package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/files"
)

func checkWheels(ctx context.Context, s *subject, r *Result) error {
	if len(s.wheels) == 0 {
		return r.skip("no wheel was built")
	}
	for _, name := range slices.Sorted(maps.Keys(s.wheels)) {
		w := s.wheels[name]
		if w.String() != name {
			r.failf("%s is %s by its own metadata", name, w)
		} else if s.promises.IsBinding {
			s.checkForPyPI(name, w, r)
			continue
		} else if err := CheckWheel(ctx, w); err != nil {
			r.failf("%v", err)
		}
		s.checkLicences(w, r)
	}
	return s.warnOfPyPI(r)
}

// checkForPyPI is for a binding, whose binaries the other checks have read.
func (s *subject) checkForPyPI(name string, w *wheel.Wheel, r *Result) {
	refusal, err := w.PyPIRefusal()
	if err := cmp.Or(err, w.CheckMetadata()); err != nil {
		refusal = err.Error()
	}
	if slices.ContainsFunc(s.found, func(f manifest.File) bool { return f.Path == name && f.Size > wheel.MaxSize }) {
		refusal = fmt.Sprintf("it is over the limit of %d MiB", wheel.MaxSize>>20)
	}
	if refusal != "" {
		r.failf("PyPI would refuse %s, because %s", name, refusal)
		r.Remedy = "change that in the project or the tree; for another index, add --waive " + Wheels
	}
}

// warnOfPyPI fails nothing. An engine's name on PyPI is upstream's, and a local version such as +cpu is how other
// indexes tell its variants apart.
func (s *subject) warnOfPyPI(r *Result) error {
	for _, name := range slices.Sorted(maps.Keys(s.wheels)) {
		refusal, err := s.wheels[name].PyPIRefusal()
		if err != nil {
			return err
		}
		if refusal != "" && r.Status != Failed {
			r.Status, r.Remedy = Warning, "use an index of your own, or build a release under its plain version"
			r.Findings = append(r.Findings, fmt.Sprintf("PyPI would refuse %s, because %s", name, refusal))
		}
	}
	return nil
}

func (s *subject) checkLicences(w *wheel.Wheel, r *Result) {
	err := w.CheckLicences()
	switch {
	case err == nil || !s.promises.BundledLicences:
	case s.manifest.Toolchain.HasSystemCompilers() && r.Status != Failed:
		// A system library can belong to no package whose licence kiln could find.
		r.Status = Warning
		r.Findings = append(r.Findings, err.Error())
	default:
		r.failf("%v", err)
	}
}

// CheckWheel refuses a wheel whose binaries are not what its tags promise, or would not load once it is installed.
func CheckWheel(ctx context.Context, w *wheel.Wheel) error {
	var findings, runtimes []string
	binaries, err := binary.ReadAll(ctx, w.Dir, nil)
	if err != nil {
		findings = append(findings, err.Error())
	}
	if err := w.CheckMetadata(); err != nil {
		findings = append(findings, err.Error()+": correct the project's metadata with --patch")
	}
	for _, file := range binaries {
		if finding := checkWheelBinary(w, file); finding != "" {
			findings = append(findings, finding)
		}
		if binary.OpenMPRuntime(file.Name) != "" {
			runtimes = append(runtimes, file.Name)
		}
	}
	if len(runtimes) > 1 {
		findings = append(findings, "it has more than one OpenMP runtime, which aborts or slows a program: "+
			strings.Join(runtimes, ", ")+"; drop what links the second")
	}
	if len(findings) == 0 {
		return nil
	}
	return errors.New(w.String() + " is not fit to publish:\n" + strings.Join(findings, "\n"))
}

// checkWheelBinary returns the first finding with its remedy, or "".
func checkWheelBinary(w *wheel.Wheel, file binary.File) string {
	const removeLeftovers = ": remove what an earlier build left in the source"
	target, minimum := w.Promise()
	if target == nil {
		return wrongPlatform(file, strings.Join(w.Platforms, ", ")) + removeLeftovers
	}
	if finding := wrongPlatform(file, target.Name); finding != "" {
		return finding + removeLeftovers
	}
	if w.IsForAnotherPython(file.Name, target) {
		return file.Name + " is named for another Python than the wheel's" + removeLeftovers
	}
	if finding := needsLaterSystem(file, target.OS, minimum); finding != "" {
		return finding + ": raise --macos-version, or drop the option that asks for more"
	}
	if file.Format == binary.MachO && !file.Signed && !file.Archive {
		return file.Name + " has no signature, so macOS would not load it: drop the option that removes it"
	}
	if i := slices.IndexFunc(file.RPaths, path.IsAbs); i >= 0 {
		return fmt.Sprintf("%s looks for libraries in the builder's %s: drop the option that adds it",
			file.Name, file.RPaths[i])
	}
	// auditwheel has checked a wheel for Linux, whose binaries may also load torch's libraries.
	if target.OS.UsesAuditwheel {
		return ""
	}
	missing := missingLibraries(file, files.In(os.DirFS(w.Dir)), target.OS.SystemLibraries.MatchString)
	if len(missing) > 0 {
		return fmt.Sprintf("%s loads %s, which it would find neither in the wheel nor in %s: "+
			"drop the option that links it", file.Name, missing[0], target.OS.Name)
	}
	return ""
}
