package binary

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

// libraryFiles builds a shared and a static library, and maps their names to their contents.
func libraryFiles(t *testing.T) map[string]string {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.c": "int a(void) { return 1; }", "b.c": "int b = 2;"})
	in := func(name string) string { return filepath.Join(dir, name) }
	run(t, "gcc", "-c", in("a.c"), "-o", in("a.o"))
	run(t, "gcc", "-c", in("b.c"), "-o", in("b.o"))
	run(t, "gcc", "-shared", in("a.o"), "-o", in("liba.so"))
	run(t, "ar", "rcs", in("liba.a"), in("a.o"), in("b.o"))
	return map[string]string{"liba.so": testkit.Read(t, dir, "liba.so"), "liba.a": testkit.Read(t, dir, "liba.a")}
}

func TestLibraryCutAnywhereCannotBeRead(t *testing.T) {
	skipIfShort(t, "GCC and binutils")
	for name, content := range libraryFiles(t) {
		dir := testkit.Write(t, t.TempDir(), map[string]string{name: content})
		found, err := Read(t.Context(), dir, name, true)
		require.NoError(t, err)
		require.Len(t, found, 1)
		testkit.Property(t, func(r *rapid.T) {
			cut := content[:rapid.IntRange(0, len(content)-1).Draw(r, "length")]
			require.NoError(r, os.WriteFile(filepath.Join(dir, name), []byte(cut), 0o644))
			_, err := Read(t.Context(), dir, name, true)
			require.Error(r, err)
		})
	}
}
