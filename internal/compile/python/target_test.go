package python

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

func TestRetargetDescribesTheTargetSystem(t *testing.T) {
	for _, c := range []struct{ python, macOS, suffix, link string }{
		{"3.12", "", ".cpython-312-x86_64-linux-gnu.so", "cc -shared"},
		{"3.14t", "14.0", ".cpython-314t-darwin.so", "cc -bundle"},
	} {
		env := Env{Python: images.Python{Version: c.python}, Dir: t.TempDir()}
		require.NoError(t, env.Retarget(Target{CC: "cc", CXX: "c++", Headers: "/include", MacOSVersion: c.macOS}))
		variables, err := files.ReadJSON[map[string]string](env.site(env.Dir, "kiln_target.json"))
		require.NoError(t, err)
		assert.Equal(t, c.suffix, variables["EXT_SUFFIX"])
		assert.Equal(t, c.macOS, variables["MACOSX_DEPLOYMENT_TARGET"])
		assert.Equal(t, "/include", variables["INCLUDEPY"])
		assert.Contains(t, variables["LDSHARED"], c.link)
		assert.FileExists(t, env.site(env.Dir, "kiln_target.py"))
		assert.FileExists(t, env.site(env.Dir, "kiln_target.pth"))
	}
}
