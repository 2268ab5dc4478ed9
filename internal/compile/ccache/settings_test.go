package ccache

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnv(t *testing.T) {
	env, err := Settings{}.Env()
	require.NoError(t, err)
	assert.Equal(t, []string{"CCACHE_MAXSIZE=20000000k"}, env)

	env, err = Settings{Size: "5MB", Recompile: true, Remote: "redis://cache"}.Env()
	require.NoError(t, err)
	assert.Equal(t, []string{
		"CCACHE_MAXSIZE=5000k", "CCACHE_RECACHE=1", "CCACHE_REMOTE_STORAGE=redis://cache|connect-timeout=2000",
		"CCACHE_RESHARE=1",
	}, env)
}

func TestEnvReportsEveryInvalidFlag(t *testing.T) {
	_, err := Settings{Size: "5000", Remote: "cache"}.Env()
	require.Error(t, err)
	assert.Regexp(t, "^--ccache-size: .*\n--ccache-remote: .*$", err.Error())
}

func TestPatienceFollowsTheOperationTimeout(t *testing.T) {
	assert.Equal(t, 25*time.Second, Patience("redis://cache|connect-timeout=2000"))
	assert.Equal(t, 6*time.Second, Patience("redis://cache|operation-timeout=500"))
}
