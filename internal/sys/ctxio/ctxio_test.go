package ctxio

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestReadsFailOnlyAfterTheContextIsCancelled(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"file": "text"})
	for name, read := range map[string]func(ctx context.Context) error{
		"Reader": func(ctx context.Context) error {
			_, err := io.ReadAll(Reader(ctx, strings.NewReader("text")))
			return err
		},
		"ReaderAt": func(ctx context.Context) error {
			_, err := ReaderAt(ctx, strings.NewReader("text")).ReadAt(make([]byte, 2), 1)
			return err
		},
		"ReadFile": func(ctx context.Context) error {
			_, err := fs.ReadFile(DirFS(ctx, dir), "file")
			return err
		},
		"ReadDir": func(ctx context.Context) error {
			_, err := fs.ReadDir(DirFS(ctx, dir), ".")
			return err
		},
		"SHA256": func(ctx context.Context) error {
			_, err := SHA256(ctx, filepath.Join(dir, "file"))
			return err
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, read(ctx), name)
		cancel()
		assert.ErrorIs(t, read(ctx), context.Canceled, name)
	}
}
