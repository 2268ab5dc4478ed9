package launcher

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/compile/ccache"
)

// kernelStore keeps kernels in ccache, so that exports, remote caches and shards carry them as they carry objects.
// ccache can only cache a compile, so a kernel is stored as the object that the compiler `true` makes from a source
// that holds the key. The toolkit is in ccache's own key.
type kernelStore struct {
	ctx     context.Context
	config  Config
	scratch string
}

func (s kernelStore) object(key string) string { return filepath.Join(s.scratch, key+".o") }

// Get implements nvcc.Store.
func (s kernelStore) Get(key string) ([]byte, bool) {
	defer os.Remove(s.object(key))
	if s.run(key, s.object(key), failOnMiss) != nil {
		return nil, false
	}
	content, err := os.ReadFile(s.object(key))
	return content, err == nil
}

// Put implements nvcc.Store.
func (s kernelStore) Put(key string, content []byte) error {
	defer os.Remove(s.object(key))
	if err := os.WriteFile(s.object(key), content, 0o644); err != nil {
		return err
	}
	return s.run(key, s.object(key), "CCACHE_RECACHE=1")
}

// touch marks the kernels of an object that was a hit as used. Otherwise an export of the recently used entries would
// drop them, and the next edit of a header would compile them all. It also uploads them, and downloads nothing.
func (s kernelStore) touch(keys []string) {
	for _, key := range keys {
		isLocal := s.run(key, os.DevNull, failOnMiss, ccache.RemoteVariable+"=") == nil
		if isLocal && os.Getenv(ccache.RemoteVariable) != "" {
			_ = s.run(key, os.DevNull, failOnMiss) // the remote may be down
		}
	}
}

func (s kernelStore) run(key, object string, variables ...string) error {
	source := filepath.Join(s.scratch, key+".i")
	if err := os.WriteFile(source, []byte(key), 0o644); err != nil {
		return err
	}
	// ccache disables itself for the programs that it runs.
	env := without(os.Environ(), "CCACHE_DISABLE", prefixVariable, ccache.ExtraFilesVariable)
	statsLog := filepath.Join(s.scratch, "stats")
	env = slices.Concat(env, []string{"CCACHE_NODIRECT=1", "CCACHE_STATSLOG=" + statsLog}, variables)
	if stats, _ := os.ReadFile(statsLog); ccache.RemoteFailed(string(stats)) {
		// Each of the file's other kernels would wait for the same timeout.
		env = without(env, ccache.RemoteVariable)
	}
	r, err := s.config.runCcache(s.ctx, []string{s.config.Ccache, "true", "-c", source, "-o", object}, env)
	if err == nil && r.status() != 0 {
		return fmt.Errorf("ccache failed with status %d: %s", r.status(), r.stderr.Bytes())
	}
	return err
}
