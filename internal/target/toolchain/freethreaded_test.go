package toolchain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestNoarchPackagesMoveToAFreeThreadedPython(t *testing.T) {
	const moved, numpy = "lib/python3.13t/site-packages/six.py", "lib/python3.13t/site-packages/numpy/a.py"
	const six = "lib/python3.13/site-packages/six.py"
	p := Packages{Prefix: testkit.Write(t, t.TempDir(), map[string]string{six: ""})}
	require.NoError(t, p.moveNoarchPython())
	assert.Equal(t, []string{six}, testkit.List(t, p.Prefix))

	testkit.Write(t, p.Prefix, map[string]string{numpy: ""})
	require.NoError(t, p.moveNoarchPython())
	assert.Equal(t, []string{numpy, moved}, testkit.List(t, p.Prefix))
}
