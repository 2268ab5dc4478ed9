package e2e

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/sys/files"
)

// The directories that .ci/scripts/vendored-sources.sh unpacks.
const (
	httplib   = "cpp-httplib-0.41.0"
	nlohmann  = "json-3.11.3/single_include/nlohmann"
	miniaudio = "miniaudio-0.11.22"
	stb       = "stb-20241109"
	libwebp   = "libwebp-1.5.0"
	libwebm   = "libwebm-1.0.0.31"
)

// roughSource returns an engine's rough fixture with ggml 1.1.1. vendored maps paths in the fixture to downloaded files
// and directories.
func roughSource(t testing.TB, engine string, vendored map[string]string) string {
	t.Helper()
	dir := fixture(t, realGGML(t, "1.1.1"), "rough/"+engine)
	for to, from := range vendored {
		info, err := os.Stat(filepath.Join(devDir, from))
		require.NoError(t, err, "`make test-inputs` downloads it")
		if info.IsDir() {
			require.NoError(t, files.CopyAll(filepath.Join(dir, to), os.DirFS(filepath.Join(devDir, from))))
		} else {
			require.NoError(t, files.Copy(filepath.Join(dir, to), os.DirFS(devDir), from))
		}
	}
	return dir
}

func roughLlama(t testing.TB) string {
	t.Helper()
	dir := roughSource(t, "llama", map[string]string{
		"vendor/cpp-httplib/LICENSE":   httplib + "/LICENSE",
		"vendor/nlohmann":              nlohmann,
		"vendor/miniaudio/miniaudio.h": miniaudio + "/miniaudio.h",
		"vendor/stb/stb_image.h":       stb + "/stb_image.h",
		"tests/test-backend-ops.cpp":   "ggml-1.1.1/tests/test-backend-ops.cpp",
		"tests/test-quantize-fns.cpp":  "ggml-1.1.1/tests/test-quantize-fns.cpp",
	})
	// llama.cpp splits cpp-httplib into a header and a source file. Two separator lines in the header mark the split.
	parts := strings.Split(testkit.Read(t, devDir, httplib, "httplib.h"), "// "+strings.Repeat("-", 76)+"\n")
	require.Len(t, parts, 3)
	return testkit.Write(t, dir, map[string]string{
		"vendor/cpp-httplib/httplib.h": parts[0] + parts[2],
		"vendor/cpp-httplib/httplib.cpp": "#include \"httplib.h\"\nnamespace httplib {\n" +
			strings.ReplaceAll(parts[1], "inline ", "") + "}\n",
	})
}

func roughWhisper(t testing.TB) string {
	t.Helper()
	return roughSource(t, "whisper", map[string]string{
		"examples/miniaudio.h":  miniaudio + "/miniaudio.h",
		"examples/stb_vorbis.c": stb + "/stb_vorbis.c",
	})
}

func roughSD(t testing.TB) string {
	t.Helper()
	return roughSource(t, "sd", map[string]string{
		"thirdparty/httplib.h":          httplib + "/httplib.h",
		"thirdparty/json.hpp":           nlohmann + "/json.hpp",
		"thirdparty/stb_image.h":        stb + "/stb_image.h",
		"thirdparty/stb_image_write.h":  stb + "/stb_image_write.h",
		"thirdparty/stb_image_resize.h": stb + "/deprecated/stb_image_resize.h",
		"thirdparty/libwebp":            libwebp,
		"thirdparty/libwebm":            libwebm,
	})
}

// serve starts a server program of a rough fixture for the duration of the test, and returns the server's URL.
func (c command) serve(t *testing.T) string {
	t.Helper()
	process := c.exec(t)
	process.Stderr = t.Output()
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	// The test's context kills the server when the test ends.
	t.Cleanup(func() { _ = process.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^listening on http://127\.0\.0\.1:\d+\r?\n`, line)
	return strings.Fields(line)[2]
}

// post sends an HTTP POST request and returns the response body.
func post(t *testing.T, url, body string) string {
	t.Helper()
	response, err := http.Post(url, "application/octet-stream", strings.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(text)
}
