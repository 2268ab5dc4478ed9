package main

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	sdk "dagger.io/dagger"

	"dagger/kiln/internal/cli"
	"dagger/kiln/internal/cli/standalone"
	"dagger/kiln/internal/sys/files"
)

// The engine has already compiled this module, so the module's binary doubles as the program that runs the steps. That
// saves installing Go and compiling kiln a second time.

// Dagger generates the function main, so the command line must take over before that function runs.
func init() {
	if standalone.Active() {
		standalone.RestoreEnv()
		cli.Main()
	}
}

// ownProgram returns the module's binary, or nil if the binary cannot run in the toolchains' containers.
func ownProgram(client *sdk.Client) (*sdk.File, error) {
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
