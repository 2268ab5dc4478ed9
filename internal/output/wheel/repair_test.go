package wheel

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/output/binary"
)

func TestRetagKeepsTheStableABIOnlyIfEveryModuleUsesIt(t *testing.T) {
	retag := func(repair Repair, abi, module string) string {
		w := &Wheel{Name: Name{Project: "a", Version: "1", Pythons: []string{"cp39"}, ABIs: []string{abi}}}
		repair.retag(w, []binary.File{{Name: module}})
		return w.String()
	}
	linux := Repair{ABI: "cp312"}
	assert.Equal(t, "a-1-cp39-abi3-linux_x86_64.whl", retag(linux, "abi3", "a.abi3.so"))
	assert.Equal(t, "a-1-cp312-cp312-linux_x86_64.whl", retag(linux, "abi3", "a.cpython-312-x86_64-linux-gnu.so"))
	macOS := Repair{ABI: "cp313t", MacOSVersion: "14.0"}
	assert.Equal(t, "a-1-cp313-cp313t-macosx_14_0_arm64.whl", retag(macOS, "cp39", "a.so"))
}

func TestPatchelfArgsRemoveOnlyAbsolutePaths(t *testing.T) {
	assert.Empty(t, patchelfArgs(nil))
	assert.Empty(t, patchelfArgs([]string{"$ORIGIN"}))
	assert.Equal(t, []string{"--remove-rpath"}, patchelfArgs([]string{"/build/lib"}))
	assert.Equal(t, []string{"--force-rpath", "--set-rpath", "$ORIGIN:$ORIGIN/lib"},
		patchelfArgs([]string{"$ORIGIN", "/build/lib", "$ORIGIN/lib"}))
}

func TestInstallNameToolArgsAlsoReplaceOrigin(t *testing.T) {
	assert.Empty(t, installNameToolArgs([]string{"@loader_path"}))
	assert.Equal(t,
		[]string{"-delete_rpath", "/build", "-delete_rpath", "$ORIGIN", "-rpath", "$ORIGIN/lib", "@loader_path/lib"},
		installNameToolArgs([]string{"/build", "$ORIGIN", "@loader_path", "$ORIGIN/lib"}))
}
