package platform

import (
	"io/fs"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/target/backend"
)

// checkFilled requires every field to be set, apart from switches and the optional fields.
func checkFilled(t *testing.T, name string, value any, optional ...string) {
	for field, content := range reflect.ValueOf(value).Elem().Fields() {
		if field.Type.Kind() != reflect.Bool && !slices.Contains(optional, field.Name) {
			assert.False(t, content.IsZero(), "%s has no %s", name, field.Name)
		}
	}
}

func TestEveryPlatformFillsEveryField(t *testing.T) {
	for _, p := range append([]*Platform{MuslAMD64, MuslArm64}, All...) {
		optional := []string{"Musl", "Halves", "Refused"}
		if !slices.Contains(p.Backends, backend.CUDA) {
			optional = append(optional, "CUDALibraries")
		}
		if p.OS.SDK == nil {
			optional = append(optional, "AppleArchs")
		}
		if p.Libtorch == "" {
			optional = append(optional, "PythonSystem", "Libtorch")
		}
		if p.Halves != nil {
			optional = append(optional, "CPULevels", "DefaultCPU", "CPUOptions", "BaselinePlugin", "Variants",
				"RustTarget")
		}
		if p.OS.ABI == ABIMusl {
			optional = append(optional, "CondaPython")
		}
		checkFilled(t, p.Name, p, optional...)
		optional = []string{"SDK", "FixedMinimum", "ImportLibrary", "ProgramSuffix", "InstallOptions"}
		if !slices.Contains(p.Backends, backend.BLAS) {
			optional = append(optional, "DefaultBLAS")
		}
		checkFilled(t, p.OS.Name, p.OS, optional...)
		if p.Halves == nil {
			assert.NotEmpty(t, p.CPULevel(p.DefaultCPU).Name, p.Name)
		}
		for _, variant := range p.Variants {
			assert.Subset(t, p.CPUNames(), variant.Runs, p.Name)
		}
	}
}

func TestEveryBackendIsCompleteAndHasAPlatform(t *testing.T) {
	for _, b := range backend.All {
		checkFilled(t, b.Name, b, "Aliases", "CMakeOptions", "Language", "Kernels", "SystemLibraries")
		hasBackend := func(p *Platform) bool { return slices.Contains(p.Backends, b) }
		assert.True(t, slices.ContainsFunc(All, hasBackend), b.Name)
	}
}

func TestNoOtherPackageTestsAPlatformsNameOrFormat(t *testing.T) {
	comparison := regexp.MustCompile(
		`(==|!=|case)\s+(platform\.(Default|Linux|Darwin|Musl|Windows)\w*|"(linux|darwin|windows)/)|` +
			`(OS|system)\.Format [=!]=`)
	require.NoError(t, fs.WalkDir(os.DirFS("../../.."), ".", func(name string, _ fs.DirEntry, err error) error {
		isSource := path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
		if isSource && path.Dir(name) != "internal/target/platform" {
			found := comparison.FindString(testkit.Read(t, "../../..", name))
			assert.Empty(t, found, "%s: read a field of the platform instead", name)
		}
		return err
	}))
}
