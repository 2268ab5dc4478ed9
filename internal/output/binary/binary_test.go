package binary

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

func run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func skipIfShort(t *testing.T, needs string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs " + needs)
	}
}

// glibc is the test input because it has assembly code for every CPU level up to AVX-512.
func TestX86LengthsAndRegistersAgreeWithObjdump(t *testing.T) {
	skipIfShort(t, "GCC and objdump")
	line := regexp.MustCompile(`(?m)^ +\w+:\t([0-9a-f ]+)\t(.*)$`)
	for _, library := range []string{"libc.so.6", "libmvec.so.1"} {
		path := strings.TrimSpace(run(t, "gcc", "-print-file-name="+library))
		listing := run(t, "objdump", "--disassemble", "--section=.text", "--insn-width=15", path)
		matches := line.FindAllStringSubmatch(listing, -1)
		require.Greater(t, len(matches), 10_000)
		for _, match := range matches {
			code, err := hex.DecodeString(strings.ReplaceAll(match[1], " ", ""))
			require.NoError(t, err)
			var instruction [window]byte
			copy(instruction[:], code)
			length, extension := decodeX86(&instruction)
			// objdump joins fwait to the next instruction.
			wrongLength := length != len(code) && code[0] != 0x9b
			missedAVX512 := strings.Contains(match[2], "%zmm") && extension != AVX512
			missedAVX := match[2][0] == 'v' && extension == ""
			if wrongLength || missedAVX512 || missedAVX {
				require.Failf(t, "wrong decoding", "%s gives %d, %q", match[0], length, extension)
			}
		}
	}
}

// The assembler is the reference: when told to assemble for Sandy Bridge, it rejects exactly the newer instructions.
func TestAVX2IsToldFromAVXAsTheAssemblerDoes(t *testing.T) {
	skipIfShort(t, "the x86-64 assembler and objdump")
	var source strings.Builder
	for form := range 3 * 256 * 32 {
		table, opcode, bits := form>>13+1, form>>5&0xff, form&0x1f
		// The bits are the prefix, L, W and whether the operand is a register. The nops absorb any immediate.
		fmt.Fprintf(&source, "f%d: .byte 0xc4,%d,%d,%d,%d,0x90,0x90\n",
			form, 0xe0|table, 0x78|bits&7|bits&8<<4, opcode, []int{0x11, 0xd1}[bits>>4])
	}
	dir := testkit.Write(t, t.TempDir(), map[string]string{"all.s": source.String()})
	run(t, "as", dir+"/all.s", "-o", dir+"/all.o")
	listing := run(t, "objdump", "--disassemble", "--insn-width=15", dir+"/all.o")
	matches := regexp.MustCompile(`>:\n +\w+:\t([0-9a-f ]+)\t([a-z].*)`).FindAllStringSubmatch(listing, -1)
	matches = slices.DeleteFunc(matches, func(match []string) bool { return strings.Contains(match[2], "bad)") })
	require.Greater(t, len(matches), 1000)

	var text strings.Builder
	for _, match := range matches {
		text.WriteString(match[2] + "\n")
	}
	testkit.Write(t, dir, map[string]string{"valid.s": text.String()})
	rejectedBy := func(march string) string {
		out, err := exec.CommandContext(t.Context(), "as", "-march="+march, dir+"/valid.s", "-o", dir+"/valid.o").
			CombinedOutput()
		require.Error(t, err)
		return string(out)
	}
	const sandyBridge = "corei7+avx"
	byOld, byNew := rejectedBy(sandyBridge), rejectedBy(sandyBridge+"+avx2+fma+f16c+bmi+bmi2")
	for i, match := range matches {
		line := fmt.Sprintf(".s:%d: Error", i+1)
		if strings.Contains(byNew, line) {
			continue
		}
		want := AVX
		if strings.Contains(byOld, line) {
			want = AVX2
		}
		code, err := hex.DecodeString(strings.ReplaceAll(match[1], " ", ""))
		require.NoError(t, err)
		var instruction [window]byte
		copy(instruction[:], code)
		_, extension := decodeX86(&instruction)
		assert.Equal(t, want, extension, match[0])
	}
}

func TestEachInstructionIsOfItsExtension(t *testing.T) {
	skipIfShort(t, "the x86-64 and AArch64 assemblers")
	for tools, cases := range map[string]map[string]string{
		"": {
			"addps %xmm0,%xmm1; rep bsf %eax,%eax; movabs $0xc5c5c5c5c5c5c5c5,%rax": "", "cpuid": CPUID,
			"popcnt %eax,%eax": SSE4, "pshufb %xmm0,%xmm0": SSE4,
			"haddps %xmm0,%xmm0": SSE4, "crc32 %eax,%eax": SSE4,
			"lzcnt %eax,%eax": LZCNT, "movbe (%rax),%eax": AVX2,
			"vcvtph2ps %xmm0,%xmm0": AVX2, "shlx %eax,%eax,%eax": AVX2, "vzeroupper": AVX,
			"vaddps %xmm17,%xmm0,%xmm0": AVX512, "kmovw %k1,%eax": AVX512, "vpermw %zmm0,%zmm0,%zmm0": AVX512,
			"{vex} vpdpbusd %ymm0,%ymm0,%ymm0": AVXVNNI, "vpdpwssd %zmm0,%zmm0,%zmm0": AVX512VNNI,
			"vpermb %zmm0,%zmm0,%zmm0":    AVX512VBMI,
			"vdpbf16ps %zmm0,%zmm0,%zmm0": AVX512BF16, "vaddph %zmm0,%zmm0,%zmm0": AVX512FP16,
			"tdpbssd %tmm0,%tmm1,%tmm2": AMX,
		},
		"aarch64-linux-gnu-": {
			"fmla v0.4s,v0.4s,v0.4s; fcvtl v0.4s,v0.4h; smull v0.8h,v0.8b,v0.8b": "",
			"udot v0.2s,v0.8b,v0.8b": DotProduct, "sdot v0.4s,v1.16b,v2.4b[1]": DotProduct,
			"fmla v0.8h,v0.8h,v0.8h":    FP16,
			"smmla v0.4s,v0.16b,v0.16b": I8MM, "ptrue p0.b": SVE,
		},
	} {
		dir := t.TempDir()
		want := map[string]string{}
		for code, extension := range cases {
			name := fmt.Sprint(len(want))
			want[name+".a"] = extension
			if tools != "" {
				code = ".arch armv8.6-a+sve+fp16; " + code
			}
			path := filepath.Join(testkit.Write(t, dir, map[string]string{name: code + "\n"}), name)
			run(t, tools+"as", path, "-o", path+".o")
			run(t, tools+"ar", "qc", path+".a", path+".o")
		}
		files, err := ReadAll(t.Context(), dir, func(string) bool { return true })
		require.NoError(t, err)
		require.Len(t, files, len(cases))
		for _, file := range files {
			code := testkit.Read(t, dir, strings.TrimSuffix(file.Name, ".a"))
			assert.Equal(t, want[file.Name], strings.Join(file.Extensions, ","), code)
		}
	}
}

func TestArchiveGivesItsMembersBackOrIsRefused(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		members := rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,5}`), 1, 4).Draw(t, "members")
		archive := archiveMagic
		for _, member := range members {
			name := "a.o/"
			if rapid.Bool().Draw(t, "Apple format") {
				name = "#1/3"
				member = "a.o" + member
			}
			archive += fmt.Sprintf("%-48s%-10d`\n%s", name, len(member), member) + strings.Repeat("\n", len(member)%2)
		}
		walk := func(text string) (got []string, err error) {
			in := io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
			err = eachMember(in, func(member *io.SectionReader) error {
				content, err := io.ReadAll(member)
				got = append(got, string(content))
				return err
			})
			return got, err
		}
		got, err := walk(archive)
		require.NoError(t, err)
		assert.Equal(t, members, got)
		_, err = walk(archive[:len(archive)-rapid.IntRange(2, 50).Draw(t, "cut")])
		require.ErrorContains(t, err, "cut off")
	})
}

func TestAnyBytesAreReadToTheirEnd(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		heads := []string{"", "\x50\xed\x55\xba\x01\x00\x10\x00", "__CLANG_OFFLOAD_BUNDLE__", "CCOB\x02\x00\x01\x00"}
		data := []byte(rapid.SampledFrom(heads).Draw(t, "head"))
		data = append(data, rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "rest")...)
		var f File
		size := int64(len(data))
		require.NoError(t, f.readCode(processor{decode: decodeX86}, ".text", bytes.NewReader(data), size))
		for _, err := range []error{f.readCUDA(bytes.NewReader(data), size), f.readHIP(bytes.NewReader(data), size)} {
			if err != nil {
				require.ErrorIs(t, err, errGPUCode)
			}
		}
	})
}

func TestCompressedOffloadBundlesAreOpened(t *testing.T) {
	const name = "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
	list := []uint64{1, 0, 0, uint64(len(name))}
	bundle, err := binary.Append([]byte("__CLANG_OFFLOAD_BUNDLE__"), binary.LittleEndian, list)
	require.NoError(t, err)
	for _, method := range []byte{0, 1} {
		section := bytes.NewBuffer(append([]byte{'C', 'C', 'O', 'B', 2, 0, method, 0}, make([]byte, 16)...))
		var w io.WriteCloser = zlib.NewWriter(section)
		if method == 1 {
			w, err = zstd.NewWriter(section)
			require.NoError(t, err)
		}
		_, err = io.WriteString(w, string(bundle)+name)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		var f File
		require.NoError(t, f.readHIP(bytes.NewReader(section.Bytes()), int64(section.Len())))
		assert.Equal(t, Set{"gfx90a:xnack-"}, f.GPUCode)
	}
}
