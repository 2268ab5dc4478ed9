package files

import "path/filepath"

// CacheTag is the name of the standard file that marks a directory as a cache. Backup tools skip such a directory,
// and so does kiln when it copies a source.
const CacheTag = "CACHEDIR.TAG"

// TagAsCache writes the CacheTag file into a directory.
func TagAsCache(dir string) error {
	return Write(filepath.Join(dir, CacheTag), []byte("Signature: 8a477f597d28d172789f06886806bc55\n"))
}
