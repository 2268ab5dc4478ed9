package cache

import (
	"bytes"
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/sys/proc"
)

func TestLockedWaitsUntilTheLockIsReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "repo")
	var output bytes.Buffer
	log := proc.NewLog(&output, "test")
	doNothing := func() error { return nil }

	err := Locked(t.Context(), path, log, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		return Locked(ctx, path, log, doNothing)
	})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Contains(t, output.String(), "waiting for another build")
	assert.NoError(t, Locked(t.Context(), path, log, doNothing))
}
