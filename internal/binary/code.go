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
	// SSE4 stands for all that came between SSE2 and AVX, and AVX for AVX2, FMA, F16C and BMI too.
	SSE4       = "SSE4"
	AVX        = "AVX"
	AVX512     = "AVX-512"
	VNNI       = "VNNI"
	AVX512VBMI = "AVX-512 VBMI"
	AVX512BF16 = "AVX-512 BF16"
	AVX512FP16 = "AVX-512 FP16"
	AMX        = "AMX"
	// CPUID is no extension, but tells that the code looks at the CPU as it runs.
	CPUID = "CPUID"

	DotProduct = "dot product"
	FP16       = "FP16"
	I8MM       = "I8MM"
	SVE        = "SVE"
)

var codeBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// readCode decodes a section from its start to its end. Compilers keep no data there on these platforms.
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
	for last := ""; ; {
		code, err := in.Peek(in.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// Unless this is the end, the last instruction may go on in the next piece.
		done, end := 0, len(code)
		if err == nil {
			end -= window
		}
		for done < end {
			var instruction [window]byte
			copy(instruction[:], code[done:])
			length, extension := decode(&instruction)
			if done += length; extension != "" && extension != last {
				f.Extensions.Add(extension)
				last = extension
			}
		}
		if err != nil {
			return nil //nolint:nilerr // it is io.EOF
		}
		if _, err := in.Discard(done); err != nil {
			return err
		}
	}
}

// window is more than any bytes can claim to be one instruction.
const window = 32

func decodeArm64(code *[window]byte) (length int, extension string) {
	switch word := binary.LittleEndian.Uint32(code[:]); {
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
