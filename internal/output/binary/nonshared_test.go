package binary

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

func TestANonsharedArchiveAddsNewFunctionsAndKeepsTheSharedState(t *testing.T) {
	skipIfShort(t, "a C compiler and binutils")
	const old = "int count; void add(void) { count++; } int total(void) { return count; }\n"
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"old.c":  old,
		"new.c":  old + "void add_two(void) { add(); count++; }",
		"user.c": "void add_two(void); void use(void) { add_two(); }",
		"main.c": `#include <stdio.h>
void use(void); int total(void); int main(void) { use(); printf("%d", total()); }`,
	})
	run := func(line string) string {
		args := strings.Fields(line)
		command := exec.Command(args[0], args[1:]...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s\n%s", line, out)
		return string(out)
	}
	run("cc -shared -fPIC old.c -o old.so")
	run("cc -c -fPIC new.c")
	run("ar rc new.a new.o")
	archive := filepath.Join(dir, "new.a")
	shared, err := Exports(filepath.Join(dir, "old.so"))
	require.NoError(t, err)
	require.NoError(t, MakeNonshared(archive, shared))
	run("ranlib new.a")
	run("cc -shared -fPIC user.c ./old.so new.a -o user.so")
	run("cc main.c ./user.so ./old.so -o main")
	assert.Equal(t, "2", run("./main"))
	exports, err := Exports(filepath.Join(dir, "user.so"))
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"use": true}, exports)

	whole := []byte(testkit.Read(t, archive))
	require.NoError(t, os.WriteFile(archive, whole[:len(whole)/2], 0o644))
	require.ErrorContains(t, MakeNonshared(archive, shared), "cut off or damaged")
	require.ErrorContains(t, MakeNonshared(filepath.Join(dir, "old.so"), shared), "not a static archive")
}
