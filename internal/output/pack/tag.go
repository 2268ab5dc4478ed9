package pack

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/backend"
	"dagger/kiln/internal/target/platform"
	"dagger/kiln/internal/target/toolchain"
)

// manylinux lists the glibc versions of the manylinux policies, each with the newest GLIBCXX that it allows.
var manylinux = []struct{ glibc, glibcxx string }{
	{"2.28", toolchain.ManylinuxGLIBCXX}, {"2.31", "3.4.28"}, {"2.34", "3.4.29"}, {"2.35", "3.4.30"},
}

// Tag is a wheel's platform tag.
type Tag struct {
	Name    string
	Notices []string
	// Obstacle is the cause and the remedy, if the tag is not one that PyPI takes.
	Obstacle string
}

// PlatformTag returns the widest wheel tag that the audit has proved.
func (t Tree) PlatformTag(ctx context.Context) (Tag, error) {
	for _, check := range []string{"architecture", "floor", "libraries", "search-paths"} {
		if slices.Contains(t.Manifest.Request.Waived, check) {
			return Tag{}, fmt.Errorf("the tree waives the check %s, so the audit has proved no platform tag: "+
				"build without that waiver, or choose another --format", check)
		}
	}
	target := t.Promises.Platform()
	processor := target.WheelTag.Processor
	switch target.WheelTag.System {
	case platform.TagWindows:
		return Tag{Name: "win_" + processor}, nil
	case platform.TagMacOS:
		return macOSTag(t.Promises.MacOSVersion, processor)
	case platform.TagMusllinux:
		series := strings.Split(target.OS.FixedMinimum, ".")[:2]
		return Tag{Name: "musllinux_" + strings.Join(series, "_") + "_" + processor}, nil
	}
	glibc, obstacle, err := t.manylinuxVersion(ctx)
	if obstacle != "" {
		return Tag{Name: "linux_" + processor, Obstacle: obstacle}, err
	}
	return Tag{Name: "manylinux_" + strings.ReplaceAll(glibc, ".", "_") + "_" + processor}, err
}

func macOSTag(version, processor string) (Tag, error) {
	earlier, later := wheel.MacOSReleases(version)
	if later == "" {
		return Tag{}, fmt.Errorf("the manifest has the macOS version %.32q: build the tree again", version)
	}
	tag := Tag{Name: "macosx_" + strings.ReplaceAll(later, ".", "_") + "_" + processor}
	if (wheel.Name{Platforms: []string{tag.Name}}).PyPIRefusal() != "" {
		tag.Obstacle = "build with an earlier --macos-version"
	}
	if earlier != later {
		tag.Notices = []string{fmt.Sprintf("pip has no tag for macOS %s, so the wheel is for %s: "+
			"build with --macos-version %s to reach more Macs", version, later, earlier)}
	}
	return tag, nil
}

// manylinuxVersion returns the oldest policy that the tree keeps, or says why it keeps none.
func (t Tree) manylinuxVersion(ctx context.Context) (glibc, obstacle string, err error) {
	if t.Manifest.Minimum == nil {
		return "", "a system toolchain promises no glibc version; use the locked toolchain", nil
	}
	binaries, err := binary.ReadAll(ctx, t.Dir, nil)
	if err != nil {
		return "", "", err
	}
	glibcxx := ""
	for _, file := range binaries {
		for _, needed := range file.Needs {
			if !t.isOnEveryMachine(needed) && !file.Finds(needed, files.In(os.DirFS(t.Dir))) {
				return "", describeObstacle(file.Name, needed), nil
			}
		}
		// Python may have loaded the system's libstdc++ already, so a bundled libstdc++ lowers nothing.
		isLinked := !file.Archive && !strings.HasPrefix(file.Name, platform.RuntimeDir+"/")
		if isLinked && binary.Older(glibcxx, file.CXXFloor) {
			glibcxx = file.CXXFloor
		}
	}
	for _, policy := range manylinux {
		if !binary.Older(policy.glibc, t.Manifest.Minimum.Glibc) && !binary.Older(policy.glibcxx, glibcxx) {
			return policy.glibc, "", nil
		}
	}
	return "", "no policy that kiln knows allows GLIBCXX " + glibcxx, nil
}

// isOnEveryMachine also accepts a GPU's libraries, which wheels customarily leave to the machine.
func (t Tree) isOnEveryMachine(library string) bool {
	isOfGPU := func(b *backend.Backend) bool {
		return b.GPU && b.SystemLibraries != nil && b.SystemLibraries.MatchString(library)
	}
	return t.Promises.Platform().OS.SystemLibraries.MatchString(library) ||
		slices.ContainsFunc(t.Promises.EnabledBackends(), isOfGPU)
}

func describeObstacle(file, library string) string {
	remedy := "drop the option that links it"
	if binary.OpenMPRuntime(library) != "" {
		remedy = "build the tree again, so that it bundles that library"
	}
	return fmt.Sprintf("%s needs %s, which not every machine has; %s", file, library, remedy)
}
