//go:build bench

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/files"
)

// pieces is the directory in which a long benchmark saves each result, so that it goes on after an interruption.
type pieces string

// newPieces returns a directory that only this build of kiln uses. A benchmark removes it at its end.
func newPieces(t *testing.T) pieces {
	sum, err := files.SHA256(program)
	require.NoError(t, err)
	return pieces(filepath.Join(devDir, "bench", t.Name()+"-"+sum[:12]))
}

func (p pieces) path(name string) string { return filepath.Join(string(p), name) }

func (p pieces) remove(t *testing.T) { require.NoError(t, os.RemoveAll(string(p))) }

// piece returns the saved result of that name, or else measures and saves it.
func piece[T any](t *testing.T, p pieces, name string, measure func() T) T {
	path := p.path(name + ".json")
	result, err := files.ReadJSON[T](path)
	if errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, os.MkdirAll(string(p), 0o755))
		result = measure()
		require.NoError(t, files.WriteJSON(path+".part", result))
		require.NoError(t, os.Rename(path+".part", path))
		return result
	}
	require.NoError(t, err)
	return result
}

// cpuSeconds runs a command. It returns the CPU time of the command and its children, and the command's output.
func (c command) cpuSeconds(t *testing.T) (float64, string) {
	process := c.exec(t)
	out, err := process.CombinedOutput()
	require.NoError(t, err, "%q\n%s", c.args, out)
	return cpuSeconds(process.ProcessState), string(out)
}

func cpuSeconds(state *os.ProcessState) float64 {
	return (state.UserTime() + state.SystemTime()).Seconds()
}
