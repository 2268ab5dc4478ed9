package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/compile/ccache"
	"dagger/kiln/internal/e2e/testkit"
)

// TestMain lets the test binary act as the launcher, because its locks belong to a whole process.
func TestMain(m *testing.M) {
	commands := map[string]func(context.Context, string, []string) (int, error){Command: Run, PrefixCommand: RunPrefix}
	if len(os.Args) < 3 || commands[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	status, err := commands[os.Args[1]](context.Background(), os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(status)
}

// newConfig returns a configuration whose ccache is a shell script. The only root has the subdirectory build.
func newConfig(t *testing.T, ccacheScript string) Config {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(root, "build"), 0o755))
	script := filepath.Join(root, "ccache")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\n"+ccacheScript), 0o755))
	return Config{Ccache: script, Roots: []string{root}, Temp: root, SlowRemote: filepath.Join(root, "slow")}
}

// launch runs the launcher in the build directory, and returns the output. ROOT stands for the root directory in both
// the command line and the output.
func launch(config Config, commandLine string, env ...string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	root := config.Roots[0]
	command := exec.Command(self, strings.Fields(Command+" "+strings.ReplaceAll(commandLine, "ROOT", root))...)
	command.Dir = filepath.Join(root, "build")
	command.Env = append([]string{config.Env(), "PATH=/usr/bin:/bin"}, env...)
	output, err := command.CombinedOutput()
	return strings.ReplaceAll(strings.TrimSpace(string(output)), root, "ROOT"), err
}

func TestRunRewritesTheCompilerCommand(t *testing.T) {
	const printCommand = `echo ${CCACHE_DEPEND:+depend} ${NVCC_APPEND_FLAGS:+"[$NVCC_APPEND_FLAGS]"} "$@"`
	const prefixMap = "-ffile-prefix-map=ROOT/=../"
	for name, c := range map[string]struct {
		march              string
		depend, pinnedNVCC bool
		command, want      string
	}{
		"C gets the prefix map": {command: "C cc -c a.c", want: "cc -c a.c " + prefixMap},
		"depend mode for C++":   {depend: true, command: "CXX c++ -c a.cc", want: "depend c++ -c a.cc " + prefixMap},
		"a locked GCC that sanitizes is run by a relative path": {
			command: "CXX ROOT/bin/x-g++ -fsanitize=address",
			want: "../bin/x-g++ -fsanitize=address -no-canonical-prefixes -fno-canonical-system-headers " +
				"-Wa,--debug-prefix-map=ROOT/build=. " + prefixMap,
		},
		"the system's GCC is not": {
			command: "C /bin/x-gcc -fsanitize=address", want: "/bin/x-gcc -fsanitize=address " + prefixMap,
		},
		"March replaces the project's flags": {
			march:   "x86-64-v3",
			command: "C cc -march=native -mtune=native -mtune=generic",
			want:    "cc -mtune=generic -march=x86-64-v3 " + prefixMap,
		},
		"nvcc gets the prefix map outside ccache's key": {
			depend:  true,
			command: "CUDA nvcc -ccbin=/bin/g++ -c a.cu",
			want:    "[-Xcompiler=" + prefixMap + "] nvcc -ccbin /bin/g++ -c a.cu",
		},
		"nvcc is seeded": {
			pinnedNVCC: true,
			command:    "CUDA nvcc -c ROOT/a.cu -o a.o",
			want: "[-Xcompiler=" + prefixMap + "] nvcc -c ROOT/a.cu -o a.o --objdir-as-tempdir --frandom-seed=a.o " +
				"-Xcudafe=--orig_src_path_name=../a.cu -Xcicc=--orig_src_path_name=../a.cu " +
				"-Xcicc=--Xopt,-vect-fill-gaps=0",
		},
		"the user's choice for nvcc's vectorizer is kept": {
			pinnedNVCC: true,
			command:    "CUDA nvcc -Xcicc=--Xopt,-vect-fill-gaps=1 -c ROOT/a.cu -o a.o",
			want: "[-Xcompiler=" + prefixMap + "] nvcc -Xcicc=--Xopt,-vect-fill-gaps=1 -c ROOT/a.cu -o a.o " +
				"--objdir-as-tempdir --frandom-seed=a.o " +
				"-Xcudafe=--orig_src_path_name=../a.cu -Xcicc=--orig_src_path_name=../a.cu",
		},
		"the host compiler's flags stay in ccache's key": {
			command: "CUDA nvcc -Xcompiler -O1 --compiler-options -fPIC -c a.cu",
			want:    "[-Xcompiler=" + prefixMap + "] nvcc -Xcompiler=-O1 -Xcompiler=-fPIC -c a.cu",
		},
		"no depend mode for SYCL":       {depend: true, command: "CXX icpx -fsycl", want: "icpx -fsycl " + prefixMap},
		"no depend mode for HIP as C++": {depend: true, command: "CXX /bin/hipcc", want: "/bin/hipcc " + prefixMap},
		"HIP gets a unit ID":            {command: "HIP clang -o a.o", want: "clang -o a.o -cuid=a.o " + prefixMap},
		"the unit ID of bitcode is relative": {
			command: "HIP clang -emit-llvm -o ROOT/build/a.bc",
			want:    "clang -emit-llvm -o ROOT/build/a.bc -cuid=a.bc " + prefixMap,
		},
		"LLVM IR bypasses ccache": {command: "HIP /bin/echo compiled -x ir", want: "compiled -x ir"},
	} {
		t.Run(name, func(t *testing.T) {
			config := newConfig(t, printCommand)
			config.March = c.march
			config.Depend = c.depend
			config.PinnedNVCC = c.pinnedNVCC
			output, err := launch(config, c.command)
			require.NoError(t, err, output)
			assert.Equal(t, c.want, output)
		})
	}
}

// Each release of ccache asks for the preprocessed source in one of these ways.
func TestCcacheGetsEveryPassWhereItAsksForThem(t *testing.T) {
	for _, request := range []string{"a.cu", "-o - a.cu", "-o out a.cu >/dev/null; cat out"} {
		config := newConfig(t, `"$CCACHE_PREFIX_CPP" echo pass --offload-compress -E `+request)
		output, err := launch(config, "HIP clang")
		require.NoError(t, err, output)
		assert.Equal(t, "pass -E a.cu --cuda-host-only\npass -E a.cu --cuda-device-only", output, request)
	}
}

func TestNativeCodeIsKeyedOnTheCPU(t *testing.T) {
	config := newConfig(t, "echo $"+ccache.ExtraFilesVariable)
	existing := ccache.ExtraFilesVariable + "=headers"

	output, err := launch(config, "C cc -march=haswell", existing)
	require.NoError(t, err, output)
	assert.Equal(t, "headers", output)

	output, err = launch(config, "C cc -march=native", existing)
	require.NoError(t, err, output)
	name, found := strings.CutPrefix(output, "headers:ROOT/")
	require.True(t, found, output)
	assert.NotEmpty(t, testkit.Read(t, config.Temp, name))
}

func TestRemoteCacheIsSkippedAfterAFailureOrOnceItIsSlow(t *testing.T) {
	const script = `case $` + ccache.RemoteVariable + ` in
		broken) echo corrupt entry; exit 1 ;;
		working) echo remote ;;
		*) echo local ;;
	esac`
	config := newConfig(t, script)
	compile := func(remote string) string {
		output, err := launch(config, "C cc", ccache.RemoteVariable+"="+remote)
		require.NoError(t, err, output)
		return output
	}
	assert.Equal(t, "local", compile("broken"))
	assert.Equal(t, "remote", compile("working"))
	require.NoError(t, os.WriteFile(config.SlowRemote, nil, 0o644))
	assert.Equal(t, "local", compile("working"))
}

func TestOneSlotRunsOneCompilerAtATime(t *testing.T) {
	// mkdir fails if another compiler is running.
	config := newConfig(t, "mkdir running && sleep 0.05 && rmdir running")
	config.Slots = t.TempDir()
	config.Jobs = 1
	const compilers = 4
	results := make(chan error, compilers)
	for i := range compilers {
		go func() {
			_, err := launch(config, fmt.Sprintf("C cc -o %d.o", i))
			results <- err
		}()
	}
	for range compilers {
		assert.NoError(t, <-results)
	}
}

func TestStripRemovesTheLauncher(t *testing.T) {
	assert.Contains(t, Options("/bin/kiln"), "-DCMAKE_CXX_COMPILER_LAUNCHER=/bin/kiln;launch;CXX")
	assert.Equal(t, "c++ -c a.cc", Strip("/bin/kiln launch CXX c++ -c a.cc"))
	assert.Equal(t, "ar qc a.a", Strip("ar qc a.a"))
}
