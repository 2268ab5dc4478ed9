package binary

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"sync"
)

// The values of File.Extensions.
const (
	// SSE4 covers every extension between SSE2 and AVX. AVX also covers AVX2, FMA, F16C and BMI.
	SSE4       = "SSE4"
	AVX        = "AVX"
	AVX512     = "AVX-512"
	VNNI       = "VNNI"
	AVX512VBMI = "AVX-512 VBMI"
	AVX512BF16 = "AVX-512 BF16"
	AVX512FP16 = "AVX-512 FP16"
	AMX        = "AMX"
	// CPUID is not an extension. It shows that the code detects CPU features at run time.
	CPUID = "CPUID"

	DotProduct = "dot product"
	FP16       = "FP16"
	I8MM       = "I8MM"
	SVE        = "SVE"
)

var codeBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// readCode decodes every instruction in a section. On these platforms compilers put no data in code sections.
func (f *File) readCode(section io.Reader, size int64) error {
	decode := decodeArm64
	switch path.Base(f.Platform) {
	case "amd64":
		decode = decodeX86
	case "arm64":
	default:
		return nil
	}
	f.CodeSize += size
	in := codeBuffers.Get().(*bufio.Reader)
	defer codeBuffers.Put(in)
	in.Reset(section)
	lastExtension := ""
	for {
		code, err := in.Peek(in.Size())
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		end := len(code)
		if !atEnd {
			// The last instruction may continue in the next chunk.
			end -= window
		}
		done := 0
		for done < end {
			var instruction [window]byte
			copy(instruction[:], code[done:])
			length, extension := decode(&instruction)
			done += length
			if extension != "" && extension != lastExtension {
				f.Extensions.Add(extension)
				lastExtension = extension
			}
		}
		if atEnd {
			return nil
		}
		if _, err := in.Discard(done); err != nil {
			return err
		}
	}
}

// window is the number of bytes that a decoder gets. It exceeds the length of any instruction, even an invalid one.
const window = 32

func decodeArm64(code *[window]byte) (length int, extension string) {
	word := binary.LittleEndian.Uint32(code[:])
	switch {
	case word>>25&0xf == 2:
		extension = SVE
	case word&0x9fe0fc00 == 0x0e809400, word&0x9fc0f400 == 0x0f80e000:
		extension = DotProduct
	case word&0xdfe0fc00 == 0x4e80a400:
		extension = I8MM
	case word&0x9f60c400 == 0x0e400400:
		extension = FP16
	}
	return 4, extension
}
