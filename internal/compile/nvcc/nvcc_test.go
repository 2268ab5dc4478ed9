package nvcc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func TestPlanHasEachArchitecturesCommandsInAnyOrderOfPtxas(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		archs := rapid.SliceOfNDistinct(rapid.IntRange(50, 121), 1, 6, rapid.ID).Draw(t, "archs")
		object := rapid.StringMatching(`[a-z][a-z -]{0,8}\.o`).Draw(t, "object")
		suffix := rapid.SampledFrom([]string{"", " ", "  > /tmp/t_stdout 2>/tmp/t_stderr"}).Draw(t, "suffix")
		text := "nvcc warning : old\n#$ _SPACE_= \n#$ INCLUDES=\"-I/a b\"  \n"
		add := func(format string, arch int) {
			name := fmt.Sprint(object, ".", arch)
			text += "#$ " + strings.ReplaceAll(format, "NAME", name) + suffix + "\n"
		}
		for _, arch := range archs {
			add(`"/a b"/g++ -E a.cu -o "NAME.ii"`, arch)
		}
		text += "#$ -- Filter Dependencies -- > " + object + ".d\n"
		add(`cudafe++ --gen_module_id_file "NAME.ii"`, 0)
		for _, arch := range archs {
			add(`"$CICC_PATH/cicc" "NAME.ii" -o "NAME.ptx"`, arch)
		}
		for _, arch := range rapid.Permutation(archs).Draw(t, "order") {
			add(`ptxas "NAME.ptx" -o "NAME.cubin"`, arch)
		}
		add(`fatbinary "--image3=kind=elf,file=NAME.cubin"`, archs[0])

		plan, err := ParsePlan(text + "#$ rm " + object + ".ii\n")
		require.NoError(t, err)
		assert.Equal(t, []string{"_SPACE_= ", `INCLUDES="-I/a b"  `}, plan.env)
		assert.Equal(t, "nvcc warning : old\n", plan.messages)
		assert.Equal(t, object+".d", plan.depfile)
		assert.Equal(t, []string{object + ".ii"}, plan.temporaries)
		s, isKnown := plan.stages()
		require.True(t, isKnown)
		require.Len(t, s.archs, len(archs))
		assert.Len(t, s.before, 1)
		for i, arch := range archs {
			cubin := fmt.Sprint(object, ".", arch, ".cubin")
			require.Len(t, s.archs[i].ptxas, 1)
			assert.Equal(t, cubin, s.archs[i].ptxas[0].output())
			assert.Equal(t, i == 0, s.after[0].mentions(cubin))
			line, err := s.passes[i].withoutOutput()
			require.NoError(t, err)
			assert.Equal(t, `"/a b"/g++ -E a.cu`, line)
		}
	})
}

func TestUnknownPlansAreLeftToNVCC(t *testing.T) {
	const cicc = "#$ cicc a.ii -o a.ptx\n"
	for name, text := range map[string]string{
		"no device code":              "#$ g++ -c a.cc -o a.o\n",
		"a step inside nvcc":          cicc + "#$ -- Something New --\n",
		"ptxas on another file":       cicc + "#$ ptxas b.ptx -o b.cubin\n",
		"a pass after the fat binary": cicc + "#$ fatbinary a.ptx\n#$ g++ -E a.cu -o a.ii\n",
		"cicc writes the module's ID": "#$ cicc --gen_module_id_file a.ii -o a.ptx\n",
	} {
		plan, err := ParsePlan(text)
		require.NoError(t, err, name)
		_, isKnown := plan.stages()
		assert.False(t, isKnown, name)
	}
	_, err := ParsePlan("#$ g++ \"a.cu\n")
	assert.ErrorContains(t, err, "cannot read this command")
}

func commandOf(t *testing.T, line string) command {
	c, err := parseCommand(line)
	require.NoError(t, err)
	return c
}

func TestOnlyTwoHalvesThatFitTogetherAreUsed(t *testing.T) {
	const front, back = `"/cicc" -lgenfe "a.ii" -o "a.bc" --m64`, `"/cicc" -libnvvm "a.bc" -o "a.ptx" -ftz=1`
	cicc := commandOf(t, `"$CICC_PATH/cicc" a.ii -o a.ptx`)
	both, ok := parseHalves(front+"\n"+back+" -keep -v\n", cicc)
	require.True(t, ok)
	assert.Equal(t, []string{front, back}, []string{both.front.line, both.back.line})

	for _, output := range []string{"", front, back + "\n" + front, front + "\n" + back + "\n" + back} {
		_, ok := parseHalves(output, cicc)
		assert.False(t, ok, output)
	}
	_, ok = parseHalves(front+"\n"+back, commandOf(t, `cicc --name "a b" a.ii -o a.ptx`))
	assert.False(t, ok, "cicc would not quote the name")
}

func TestCommandThatTouchesAnotherFileIsNotCached(t *testing.T) {
	t.Chdir(testkit.Write(t, t.TempDir(), map[string]string{"options": "-O1"}))
	for flags, want := range map[string]bool{
		"-arch=sm_86 -v -maxrregcount=32 -Xopt -vect-fill-gaps=0": true,
		"-olto a.ltoir": false, "--options-file options": false, "--options-file=options": false,
		"-profile-instr-use=/a/b": false, "-show-src": false, "-generate-line-info": false, "-g": false,
	} {
		commands := []command{commandOf(t, "ptxas a.ptx -o a.cubin "+flags)}
		assert.Equal(t, want, isSelfContained(commands, []string{"a.ptx", "a.cubin"}), flags)
	}
}

func TestDepfileHasTheFilesOfAllPassesOnce(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"1.ii": "# 0 \"a.cu\"\n# 1 \"/build//\"\n# 0 \"<built-in>\"\n# 1 \"b c.h\" 1\nint b;\n# 2 \"a.cu\" 2\n",
		"2.ii": "# 0 \"a.cu\"\n# 1 \"/$d.h\" 1 3 4\n# 1 \"made-up.y\"\n# 1 \"b c.h\" 1\n",
	})
	var passes []command
	for _, name := range []string{"1.ii", "2.ii"} {
		passes = append(passes, commandOf(t, shellquote.Join("g++", "-o", filepath.Join(dir, name))))
	}
	require.NoError(t, writeDepfile(filepath.Join(dir, "a.d"), "a.o", passes))
	assert.Equal(t, "a.o: \\\n a.cu \\\n b\\ c.h \\\n /$$d.h\n", testkit.Read(t, dir, "a.d"))
}

func TestProgramsAreFoundAsTheShellWouldFindThem(t *testing.T) {
	dir := t.TempDir()
	want := []string{filepath.Join(dir, "cicc"), filepath.Join(dir, "ptxas")}
	for _, path := range want {
		require.NoError(t, os.WriteFile(path, nil, 0o755))
	}
	plan, err := ParsePlan("#$ CICC_PATH=" + dir + "\n#$ PATH=/nowhere:" + dir + "\n" +
		"#$ \"$CICC_PATH/cicc\" a.ii\n#$ ptxas a.ptx\n#$ missing a.cubin\n")
	require.NoError(t, err)
	assert.Equal(t, want, plan.Programs())
}
