package assemble

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/output/manifest"
)

func TestTheSingleLibraryGetsTheFlagsOfItsBuildType(t *testing.T) {
	request := manifest.Request{CMakeArgs: []string{
		"-DCMAKE_SHARED_LINKER_FLAGS=-replaced", "-DCMAKE_SHARED_LINKER_FLAGS:STRING=-s '-La b'",
		"-DCMAKE_SHARED_LINKER_FLAGS_RELEASE=-release", "-DCMAKE_SHARED_LINKER_FLAGS_DEBUG=-debug",
		"-DCMAKE_EXE_LINKER_FLAGS=-program",
	}}
	flags, err := sharedLinkerFlags(request)
	require.NoError(t, err)
	assert.Equal(t, []string{"-s", "-La b", "-release"}, flags)

	request.Options = map[string]json.RawMessage{"build-type": []byte(`"Debug"`)}
	flags, err = sharedLinkerFlags(request)
	require.NoError(t, err)
	assert.Equal(t, []string{"-s", "-La b", "-debug"}, flags)
}
