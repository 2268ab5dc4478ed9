package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// wineEnv turns off Wine's offers to download Mono and Gecko.
func wineEnv() []string {
	return []string{
		"WINEPREFIX=" + filepath.Join(devDir, "wine"), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=", "DISPLAY=",
	}
}

func runWineTool(args ...string) error {
	tool := exec.Command(args[0], args[1:]...)
	tool.Env = append(os.Environ(), wineEnv()...)
	return tool.Run()
}

var wineStarted atomic.Bool

// startWine starts Wine's background processes, which would otherwise keep the first program's output open.
var startWine = sync.OnceValue(func() error {
	if err := os.MkdirAll(filepath.Join(devDir, "wine"), 0o755); err != nil {
		return err
	}
	wineStarted.Store(true)
	_ = runWineTool("wineserver", "--persistent") // fails if an interrupted run has left the server
	// The default is Windows 7, which Node.js refuses.
	return runWineTool("wine", "winecfg", "-v", "win10")
})

func stopWine() {
	if wineStarted.Load() {
		_ = runWineTool("wineserver", "--kill") // the server may have exited
	}
}

// wine returns the prefix of a command that runs a program for Windows, with more variables.
func wine(t testing.TB, env ...string) []string {
	t.Helper()
	require.NoError(t, startWine())
	args := append(append([]string{"env"}, wineEnv()...), env...)
	return append(args, "wine")
}
