//go:build slow

package e2e

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestEveryCPUVariantIsAPluginThatIsFoundFromAnyDirectory(t *testing.T) {
	tree, _ := kiln("build-llama", "--source", llamaOnRealGGML(t), "--cpu", "all", "--backends", "blas",
		"--programs", "llama-cli").build(t)
	checkTree(t, tree)
	assert.True(t, readManifest(t, tree).Request.Shared)
	plugins, err := fs.Glob(os.DirFS(tree), "lib/libggml-cpu-*.so")
	require.NoError(t, err)
	assert.Len(t, plugins, 14)
	code := func(variant string) string {
		plugin := filepath.Join(tree, "lib", "libggml-cpu-"+variant+".so")
		return cmd("objdump", "--disassemble", "--no-show-raw-insn", plugin).run(t)
	}
	assert.Zero(t, countMatches(`%[yz]mm`, code("x64")))
	assert.Positive(t, countMatches(`%tmm`, code("sapphirerapids")))

	c := consumer{tree: tree}
	out := cmd(c.viaCMake(t, testdata("consumers", "devices.cpp"), "ggml")).in(t.TempDir()).run(t)
	assert.Contains(t, out, "loaded CPU backend from "+filepath.Join(tree, "lib", "libggml-cpu-"))
	assert.Contains(t, out, "CPU computes 256")
	assert.Contains(t, out, "BLAS computes 256")
	assert.Contains(t, runIsolated(t, tree, "llama-cli"), "20, 2 back ends")
}

func TestMKLMultiplies(t *testing.T) {
	flags := []string{"--backends", "blas", "--blas-vendor", "Intel10_64_dyn"}
	tree, _ := kiln(append([]string{"build-ggml", "--source", realGGML(t, "1.1.1")}, flags...)...).build(t)
	checkTree(t, tree)
	// The distribution has no MKL, so the consumer is built and run in the toolchain.
	const script = `export PKG_CONFIG_PATH="$1/lib/pkgconfig"
		eval "\"\$CXX\" \"\$2\" $LDFLAGS $(pkg-config --cflags --libs ggml)" &&
		LD_LIBRARY_PATH="${LDFLAGS#-L}" ./a.out`
	shell := kiln("toolchain").withArgs(flags...).withArgs("--", "sh", "-c", script, "sh")
	out := shell.withArgs(tree, testdata("consumers", "devices.cpp")).in(t.TempDir()).run(t)
	assert.Contains(t, out, "BLAS computes 256")
}

func TestOpenCLLinksAndStarts(t *testing.T) {
	tree, _ := kiln("build-llama", "--source", llamaOnRealGGML(t), "--backends", "opencl",
		"--programs", "llama-cli").build(t)
	checkTree(t, tree)
	c := consumer{tree: tree}
	c.checkComplete(t)
	c.expect(t, "back end OpenCL", testdata("consumers", "devices.cpp"), "ggml")
}

func TestVulkanPassesGGMLsOwnTestsOnMesasSoftwareDriver(t *testing.T) {
	source := realGGML(t, "0.17.0")
	tree, _ := kiln("build-llama", "--source", llamaSource(t, "2026", source), "--backends", "vulkan",
		"--programs", "llama-cli").build(t)
	checkTree(t, tree)
	c := consumer{tree: tree}
	c.checkComplete(t)
	// ggml uses a software device only if the device is selected explicitly.
	t.Setenv("GGML_VK_VISIBLE_DEVICES", "0")
	t.Setenv("VK_ICD_FILENAMES", "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")
	c.expect(t, "Vulkan0 computes 256", testdata("consumers", "devices.cpp"), "ggml")
	exe := c.viaPkgConfig(t, filepath.Join(source, "tests", "test-backend-ops.cpp"), "ggml")
	for op := range strings.FieldsSeq("SCALE RMS_NORM SUM_ROWS") {
		assert.Regexp(t, `[1-9]\d*/\d+ tests passed`, cmd(exe, "test", "-b", "Vulkan0", "-o", op).run(t), op)
	}
}

// Neither kiln's locks nor Debian have the SYCL part of oneMKL, so the test uses a fixture instead.
func TestSYCLBuildsRealGGML(t *testing.T) {
	flags := []string{"--backends", "sycl", "--cmake-args", shellquote.Join("-DMKL_ROOT=" + testdata("onemkl"))}
	source := llamaSource(t, "2026", realGGML(t, "0.17.0"))
	tree, _ := kiln("build-llama", "--source", source, "--programs", "llama-cli").withArgs(flags...).build(t)
	checkTree(t, tree)
	sections := cmd("readelf", "--sections", "--wide", filepath.Join(tree, "lib", "libggml-sycl.so")).run(t)
	assert.Contains(t, sections, "__CLANG_OFFLOAD_BUNDLE__sycl-spir64")
}

func TestRPCServerComputesForAClient(t *testing.T) {
	t.Parallel()
	source := llamaOnRealGGML(t)
	testkit.Write(t, source, map[string]string{"tools/rpc.cpp": testkit.Read(t, testdata("consumers", "rpc.cpp"))})
	appendTo(t, source, "tools/CMakeLists.txt",
		"if(GGML_RPC)\nadd_executable(rpc-server rpc.cpp)\ntarget_link_libraries(rpc-server PRIVATE ggml)\nendif()")
	tree, _ := kiln("build-llama", "--source", source, "--programs", "rpc-server").build(t)
	assert.Equal(t, []string{"rpc"}, readManifest(t, tree).Request.Backends)

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	server := cmd(filepath.Join(tree, "bin", "rpc-server"), "serve", address).exec(t)
	require.NoError(t, server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()

	client := cmd(consumer{tree: tree}.viaPkgConfig(t, testdata("consumers", "rpc.cpp"), "ggml"), "square", address)
	assert.Eventually(t, func() bool {
		out, _ := client.exec(t).Output()
		return string(out) == "9\n"
	}, time.Minute, 100*time.Millisecond)
}
