package binary

import (
	"bytes"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/testkit"
)

// bitWriter writes LLVM's bitstream. The slow tests check BitcodeStrings against real bitcode from clang.
type bitWriter struct {
	data []byte
	used uint64
}

func (w *bitWriter) fixed(width uint64, values ...uint64) {
	for _, value := range values {
		for bit := range width {
			if w.used%8 == 0 {
				w.data = append(w.data, 0)
			}
			w.data[w.used/8] |= byte(value>>bit&1) << (w.used % 8)
			w.used++
		}
	}
}

func (w *bitWriter) variable(width uint64, values ...uint64) {
	more := uint64(1) << (width - 1)
	for _, value := range values {
		for ; value >= more; value >>= width - 1 {
			w.fixed(width, value|more)
		}
		w.fixed(width, value)
	}
}

func (w *bitWriter) align() { w.fixed(-w.used%32, 0) }

// block writes a block. outer is the entry width of the enclosing block.
func (w *bitWriter) block(outer, kind, width uint64, content func()) {
	w.fixed(outer, enterBlock)
	w.variable(8, kind)
	w.variable(4, width)
	w.align()
	w.fixed(32, 0)
	content()
	w.fixed(width, endBlock)
	w.align()
}

// define writes an abbreviation for a record with code 9.
func (w *bitWriter) define(width uint64, operands ...operand) {
	w.fixed(width, defineAbbreviation)
	w.variable(5, uint64(len(operands)+1))
	w.fixed(1, 1)
	w.variable(8, 9)
	for _, field := range operands {
		w.fixed(1, 0)
		w.fixed(3, field.encoding)
		if field.encoding == fixedOperand || field.encoding == variableOperand {
			w.variable(5, field.value)
		}
	}
}

// bitcodeWith returns a module that has each text once, in an encoding drawn at random.
func bitcodeWith(t *rapid.T, texts []string) []byte {
	const blockInfo, module, constants, identification = 0, 8, 11, 13
	width := rapid.Uint64Range(3, 9).Draw(t, "width")
	w := &bitWriter{}
	w.fixed(8, 'B', 'C', 0xc0, 0xde)
	w.block(2, identification, 5, func() {})
	w.block(2, module, 3, func() {
		w.block(3, blockInfo, 2, func() {
			w.fixed(2, plainRecord)
			w.variable(6, 1, 1, constants)
			w.define(2, operand{encoding: arrayOperand}, operand{fixedOperand, 7})
		})
		w.block(3, constants, width, func() {
			w.define(width, operand{variableOperand, 4}, operand{encoding: arrayOperand}, operand{fixedOperand, 8})
			w.define(width, operand{encoding: blobOperand})
			for _, text := range texts {
				var characters []uint64
				for _, character := range []byte(text + "\x00") {
					characters = append(characters, uint64(character))
				}
				length := uint64(len(characters))
				switch rapid.IntRange(0, 2).Draw(t, "encoding") {
				case 0:
					w.fixed(width, plainRecord)
					w.variable(6, 9, length)
					w.variable(6, characters...)
				case 1:
					w.fixed(width, firstAbbreviation)
					w.variable(6, length)
					w.fixed(7, characters...)
				case 2:
					w.fixed(width, firstAbbreviation+1)
					w.variable(4, rapid.Uint64().Draw(t, "scalar"))
					w.variable(6, length)
					w.fixed(8, characters...)
				}
				w.fixed(width, firstAbbreviation+2)
				w.variable(6, length)
				w.align()
				w.fixed(8, characters...)
				w.align()
			}
		})
	})
	return w.data
}

func stringsOf(t require.TestingT, file []byte) []string {
	var found []string
	collect := func(text []byte) { found = append(found, string(text)) }
	require.NoError(t, BitcodeStrings(bytes.NewReader(file), collect))
	return found
}

var someTexts = rapid.SliceOfN(rapid.StringMatching(`/[ -~]{3,40}`), 1, 5)

func TestBitcodeGivesItsStringsWhereverItLiesInAFile(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		first, second := someTexts.Draw(t, "first"), someTexts.Draw(t, "second")
		// The first module starts before, after or across the boundary between two reads.
		gap := rapid.SampledFrom([]int{16, 64 << 10}).Draw(t, "gap")
		file := make([]byte, gap-rapid.IntRange(0, 16).Draw(t, "less"))
		file = append(file, bitcodeWith(t, first)...)
		file = append(file, make([]byte, rapid.IntRange(0, 5).Draw(t, "padding"))...)
		file = append(file, bitcodeWith(t, second)...)
		assert.Equal(t, append(first, second...), stringsOf(t, file))
	})
}

func TestBitcodeThatIsDamagedDoesNotHideTheNextModule(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		damaged := bitcodeWith(t, someTexts.Draw(t, "lost"))
		damaged = damaged[:rapid.IntRange(0, len(damaged)).Draw(t, "cut")]
		damaged = append(damaged, rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "noise")...)
		texts := someTexts.Draw(t, "texts")
		assert.Subset(t, stringsOf(t, append(damaged, bitcodeWith(t, texts)...)), texts)
	})
}

func TestBitcodeStringsReportsAFileThatCannotBeRead(t *testing.T) {
	dir, err := os.Open(t.TempDir())
	require.NoError(t, err)
	defer dir.Close()
	assert.ErrorIs(t, BitcodeStrings(dir, func([]byte) {}), syscall.EISDIR)
}
