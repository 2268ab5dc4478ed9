package binary

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// These tests write their input files byte by byte, and so need no compiler.

// littleEndian concatenates the encodings of fixed-size values.
func littleEndian(t *testing.T, values ...any) []byte {
	t.Helper()
	var data bytes.Buffer
	for _, value := range values {
		require.NoError(t, binary.Write(&data, binary.LittleEndian, value))
	}
	return data.Bytes()
}

func TestReadAllNamesEveryFileThatDoesNotMatchItsName(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"libempty.so": "", "libtext.dylib": "text", "libthin.a": "!<thin>\n", "libcut.so": "\x7fELF", "notes.txt": "",
	})
	found, err := ReadAll(t.Context(), dir, nil)
	assert.Empty(t, found)
	require.Error(t, err)
	for _, want := range []string{
		"libempty.so: .*is empty", "libtext.dylib: .*format", "libthin.a: .*thin archive", "libcut.so: .*cut off",
	} {
		assert.Regexp(t, want, err.Error())
	}
	assert.NotContains(t, err.Error(), "notes.txt")
}

func TestReadDescribesAMachOLibrary(t *testing.T) {
	commands := littleEndian(t,
		[]uint32{idDylib, 40, 24, 0, 0, 0}, []byte("@rpath/a.dylib\x00\x00"),
		[]uint32{uint32(macho.LoadCmdDylib), 40, 24, 0, 0, 0}, []byte("@rpath/b.dylib\x00\x00"),
		[]uint32{uint32(macho.LoadCmdRpath), 32, 12}, []byte("@loader_path/../lib\x00"),
		[]uint32{buildVersion, 24, 1, 13<<16 | 3<<8, 0, 0},
		[]uint32{codeSignature, 16, 0, 0})
	header := macho.FileHeader{
		Magic: macho.Magic64, Cpu: macho.CpuArm64, Type: macho.TypeDylib, Ncmd: 5, Cmdsz: uint32(len(commands)),
	}
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"lib/a.dylib": string(littleEndian(t, header, uint32(0), commands)),
	})
	found, err := Read(t.Context(), dir, "lib/a.dylib", true)
	require.NoError(t, err)
	require.Equal(t, []File{{
		Name: "lib/a.dylib", Platform: "darwin/arm64", Format: MachO, Floor: "13.3", Signed: true,
		InstallName: "@rpath/a.dylib", Needs: []string{"@rpath/b.dylib"}, RPaths: []string{"@loader_path/../lib"},
		Defines: map[string]int{},
	}}, found)
}

func TestFindsSearchesOnlyRelativeRunPaths(t *testing.T) {
	exists := func(name string) bool { return name == "lib/liba.so" }
	for runPath, want := range map[string]bool{"$ORIGIN/../lib": true, "$ORIGIN": false, "/lib": false, "lib": false} {
		assert.Equal(t, want, File{Name: "bin/tool", RPaths: []string{runPath}}.Finds("liba.so", exists), runPath)
	}
}

// cudaImage is the header of an empty image in a fat binary.
func cudaImage(t *testing.T, kind, major, minor uint16, arch uint32, flags uint64) []byte {
	const size = 48
	return littleEndian(t, kind, uint16(0), uint32(size), int64(0), [2]uint32{}, minor, major, arch, [2]uint32{}, flags)
}

func fatBinary(t *testing.T, images ...[]byte) []byte {
	content := bytes.Join(images, nil)
	return littleEndian(t, uint32(0xba55ed50), []uint16{1, 16}, int64(len(content)), content)
}

func TestReadCUDAListsTheArchitectureOfEachImage(t *testing.T) {
	section := fatBinary(t, cudaImage(t, ptxImage, 8, 8, 75, 0),
		cudaImage(t, cubinImage, 1, 7, 90, 1<<20), cudaImage(t, cubinImage, 1, 8, 100, 1<<21))
	var f File
	require.NoError(t, f.readCUDA(bytes.NewReader(section), int64(len(section))))
	assert.Equal(t, Set{"100f-real", "75-virtual", "90a-real"}, f.GPUCode)
	assert.ErrorIs(t, f.readCUDA(bytes.NewReader(section), int64(len(section)-1)), errGPUCode)
}

func TestReadCUDAFindsTheLatestPTXAndZstandard(t *testing.T) {
	const lz4, zstd = 0x2011, 0x8011
	var f File
	read := func(images ...[]byte) {
		section := fatBinary(t, images...)
		require.NoError(t, f.readCUDA(bytes.NewReader(section), int64(len(section))))
	}
	read(cudaImage(t, cubinImage, 1, 7, 86, lz4))
	assert.Empty(t, f.PTXVersion)
	assert.False(t, f.CUDAZstd)
	read(cudaImage(t, ptxImage, 9, 1, 86, zstd), cudaImage(t, ptxImage, 8, 8, 86, lz4))
	assert.Equal(t, "9.1", f.PTXVersion)
	assert.True(t, f.CUDAZstd)
}
