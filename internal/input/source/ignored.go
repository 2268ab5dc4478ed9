package source

import (
	"slices"

	"dagger/kiln/internal/sys/files"
)

// Ignored has patterns for files that no build reads: models and virtual environments, which take gigabytes, secrets,
// and editor files. The Dagger functions list the same patterns in +ignore, so that these files are not uploaded.
var Ignored = slices.Concat([]string{
	"**/.git", "**/node_modules", "**/*.gguf", "**/*.safetensors", "models/*.bin", "build", "build-*",
	"**/*.pth", "**/*.ckpt", "models/*.pt", "**/.venv", "venv", "**/__pycache__", "**/.env", "**/.env.*",
}, files.EditorFiles)

// IgnoredInWebUI has patterns for the secrets and editor files that a server must not embed.
var IgnoredInWebUI = slices.Concat([]string{"**/.git", "**/.env", "**/.env.*"}, files.EditorFiles)

// generatedMarkers are files that identify their directory as a CMake build directory, a cache or a kiln output.
// Such a directory is not part of the source.
var generatedMarkers = []string{"CMakeCache.txt", files.CacheTag, "share/kiln/manifest.json"}
