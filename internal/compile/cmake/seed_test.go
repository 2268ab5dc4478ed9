package cmake

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestSeedGivesCMakeEachValueAsItIs(t *testing.T) {
	if testing.Short() {
		t.Skip("needs CMake")
	}
	dir := t.TempDir()
	testkit.Property(t, func(rt *rapid.T) {
		value := rapid.StringMatching(`[\]\[=$"{}\\;#a \n]{0,12}`).Draw(rt, "value")
		script := Seed([]string{"-Wno-dev", "-DVALUE=first", "-DVALUE:PATH=x", "-DVALUE=" + value})
		script += fmt.Sprintf("file(WRITE %q \"<${VALUE}>\")", filepath.Join(dir, "out"))
		testkit.Write(t, dir, map[string]string{"seed.cmake": script})
		out, err := exec.Command("cmake", "-P", filepath.Join(dir, "seed.cmake")).CombinedOutput()
		require.NoError(rt, err, "%s", out)
		assert.Equal(rt, "<"+value+">", testkit.Read(t, dir, "out"))
	})
}
