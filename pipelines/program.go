package pipelines

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/sys/files"
)

// ownProgram returns the module's binary, or nil if the binary cannot run in the toolchains' containers. The engine has
// already compiled that binary, so using it for the steps saves installing Go and compiling kiln a second time.
func ownProgram(client *dagger.Client) (*dagger.File, error) {
	info, _ := debug.ReadBuildInfo()
	for _, needed := range []debug.BuildSetting{{Key: "GOARCH", Value: "amd64"}, {Key: "CGO_ENABLED", Value: "0"}} {
		if info == nil || !slices.Contains(info.Settings, needed) {
			return nil, nil
		}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A function can hand over only files in its working directory.
	const dir, name = "program", "kiln"
	err = files.Copy(filepath.Join(dir, name), os.DirFS(filepath.Dir(self)), filepath.Base(self))
	return client.CurrentModule().Workdir(dir).File(name), err
}
