package binary

import (
	"bufio"
	"errors"
	"io"
	"sync"
)

// The values of File.Extensions.
const (
	// SSE4 covers every extension between SSE2 and AVX. AVX2 also covers FMA, F16C, BMI and MOVBE.
	SSE4       = "SSE4"
	AVX        = "AVX"
	AVX2       = "AVX2"
	AVXVNNI    = "AVX-VNNI"
	AVX512     = "AVX-512"
	AVX512VNNI = "AVX-512 VNNI"
	AVX512VBMI = "AVX-512 VBMI"
	AVX512BF16 = "AVX-512 BF16"
	AVX512FP16 = "AVX-512 FP16"
	AMX        = "AMX"
	// LZCNT came with AVX2. It has its own name because portable code runs it after a check with CPUID.
	LZCNT = "LZCNT"
	// CPUID is not an extension. It shows that the code detects CPU features at run time.
	CPUID = "CPUID"

	DotProduct = "dot product"
	FP16       = "FP16"
	I8MM       = "I8MM"
	SVE        = "SVE"
)

// CPUCheckSection is the section of the code with which kiln's ggml checks the CPU. That code only refuses to run,
// so its CPUID does not show that the rest of the file chooses its instructions at run time.
const CPUCheckSection = "kiln_cpu_check"

// decoderFor returns the decoder for a section. A PE image keeps only the first eight letters of a section's name.
func (p processor) decoderFor(section string) decoder {
	if section == CPUCheckSection || section == CPUCheckSection[:8] {
		return withoutCPUID(p.decode)
	}
	return p.decode
}

var codeBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// decoder returns the length of the instruction at the start of code, and the extension that the instruction belongs
// to. The extension is empty for a baseline instruction.
type decoder func(code *[window]byte) (length int, extension string)

func withoutCPUID(decode decoder) decoder {
	if decode == nil {
		return nil
	}
	return func(code *[window]byte) (int, string) {
		length, extension := decode(code)
		if extension == CPUID {
			return length, ""
		}
		return length, extension
	}
}

// processor describes a processor type in a file's header.
type processor struct {
	// platform is the value of File.Platform. Package platform imports this package, so the names are repeated here.
	platform string
	// decode is nil if kiln cannot decode the processor's instructions.
	decode decoder
}

// readCode decodes every instruction in a section, or in a part of a section that has no data.
func (f *File) readCode(cpu processor, name string, section io.Reader, size int64) error {
	decode := cpu.decoderFor(name)
	if decode == nil {
		return nil
	}
	extensions := &f.Extensions
	if level := levelOf(name); level > 0 {
		f.Levels = append(f.Levels, make([]Set, max(0, level-len(f.Levels)))...)
		extensions = &f.Levels[level-1]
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
				extensions.Add(extension)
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
