package workspace

import (
	"os"
	"path/filepath"

	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/toolchain"
)

// givenSDK is the place of the user's copy of the vendor's SDK, if the user gave one.
func (w Workspace) givenSDK() string { return w.Env.Path(plan.UserInput(spec.MacOSSDKInput)) }

// SDK is the directory that the compilers take for the user's SDK. MirrorSDK writes it.
func (w Workspace) SDK() string { return filepath.Join(w.Dir, "kiln-sdk") }

// MirrorSDK does nothing unless the build is for macOS and the user gave an SDK.
func (w Workspace) MirrorSDK() error {
	if w.Spec.MacOSVersion == "" || !files.Exists(os.DirFS(w.givenSDK()), ".") {
		return nil
	}
	// The link is relative, because ccache's keys have the links in a build directory.
	link, err := filepath.Rel(w.SDK(), w.givenSDK())
	if err != nil {
		return err
	}
	if err := os.RemoveAll(w.SDK()); err != nil {
		return err
	}
	return toolchain.MirrorSDK(w.SDK(), link)
}
