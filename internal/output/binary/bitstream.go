package binary

import (
	"bufio"
	"errors"
	"io"
)

var errBitcode = errors.New("the LLVM bitcode is cut off or damaged")

// bits reads bit fields, starting at the lowest bit of each byte. After an error, every read returns 0.
type bits struct {
	in *bufio.Reader
	// held buffers the bits that were read from in but not yet consumed. count is the number of buffered bits.
	held, count uint64
	// used is the number of bits consumed so far.
	used uint64
	err  error
}

func (b *bits) fail() {
	if b.err == nil {
		b.err = errBitcode
	}
}

// fixed reads a field of at most 32 bits.
func (b *bits) fixed(width uint64) uint64 {
	for b.count < width && b.err == nil {
		var next byte
		next, b.err = b.in.ReadByte()
		b.held |= uint64(next) << b.count
		b.count += 8
	}
	if b.err != nil {
		return 0
	}
	value := b.held & (1<<width - 1)
	b.held >>= width
	b.count -= width
	b.used += width
	return value
}

// variable reads a variable-width (VBR) number. Every chunk except the last has its highest bit set.
func (b *bits) variable(width uint64) uint64 {
	var value uint64
	more := uint64(1) << (width - 1)
	for shift := uint64(0); ; shift += width - 1 {
		chunk := b.fixed(width)
		value |= chunk &^ more << shift
		if chunk&more == 0 {
			return value
		}
	}
}

// atEnd reports whether the input is exhausted. Call it only at a byte boundary.
func (b *bits) atEnd() bool {
	_, err := b.in.Peek(1)
	return errors.Is(err, io.EOF)
}

func (b *bits) align() { b.fixed(-b.used % 32) }

// The kinds of entry in a block. firstAbbreviation and higher numbers select one of the block's abbreviations.
const (
	endBlock = iota
	enterBlock
	defineAbbreviation
	plainRecord
	firstAbbreviation
)

// The encodings of an abbreviation's operands. The format marks a literal with a separate bit and has no encoding 0, so
// 0 is free to stand for a literal here.
const (
	literalOperand = iota
	fixedOperand
	variableOperand
	arrayOperand
	char6Operand
	blobOperand
)

// operand is one field of an abbreviation. value is the value of a literal, and the width in bits of other encodings.
type operand struct{ encoding, value uint64 }

// abbreviation is the layout of a record. The operand after an array gives the encoding of its elements.
type abbreviation []operand

// bitstream walks blocks and records. The format allows that without knowing what the records mean.
type bitstream struct {
	bits
	visit func([]byte)
	// shared maps a kind of block to the abbreviations that every block of that kind starts with.
	shared map[uint64][]abbreviation
	text   []byte
	// For checkBitcode: whether any block has a wrong length, and whether a module and a string table were seen.
	wrongLength, hasModule, hasStrings bool
	// version is the module's format version.
	version uint64
}

// readModule reads the top-level blocks.
func (s *bitstream) readModule() {
	for s.err == nil && !s.atEnd() && s.fixed(2) == enterBlock {
		s.readBlock(0)
	}
}

func (s *bitstream) readBlock(depth int) {
	// The BLOCKINFO block defines shared abbreviations. They apply to the kind of block named by the most recent
	// setKind record.
	const blockInfo, setKind, maxDepth = 0, 1, 16
	const module, moduleVersion, stringTable = 8, 1, 23
	kind := s.variable(8)
	width := s.variable(4)
	s.align()
	length := s.fixed(32)
	end := s.used + 32*length
	if kind == blockInfo {
		// Each module in a file has its own shared abbreviations.
		clear(s.shared)
	}
	if width < 2 || width > 32 || depth > maxDepth {
		s.fail()
	}
	abbreviations := append([]abbreviation(nil), s.shared[kind]...)
	var described uint64
	for s.err == nil {
		entry := s.fixed(width)
		switch {
		case entry == endBlock:
			s.align()
			s.wrongLength = s.wrongLength || s.used != end
			s.hasModule = s.hasModule || kind == module
			s.hasStrings = s.hasStrings || kind == stringTable
			return
		case entry == enterBlock:
			s.readBlock(depth + 1)
		case entry == defineAbbreviation && kind == blockInfo:
			s.shared[described] = append(s.shared[described], s.readAbbreviation())
		case entry == defineAbbreviation:
			abbreviations = append(abbreviations, s.readAbbreviation())
		case entry == plainRecord:
			code := s.variable(6)
			last := s.readArray(operand{variableOperand, 6})
			if kind == blockInfo && code == setKind {
				described = last
			}
			if kind == module && code == moduleVersion {
				s.version = last
			}
		case entry-firstAbbreviation < uint64(len(abbreviations)):
			s.readRecord(abbreviations[entry-firstAbbreviation])
		default:
			s.fail()
		}
	}
}

func (s *bitstream) readAbbreviation() abbreviation {
	const maxOperands = 256
	count := s.variable(5)
	if count > maxOperands {
		s.fail()
	}
	var operands abbreviation
	for ; count > 0 && s.err == nil; count-- {
		if s.fixed(1) == 1 {
			operands = append(operands, operand{literalOperand, s.variable(8)})
			continue
		}
		next := operand{encoding: s.fixed(3)}
		if next.encoding == fixedOperand || next.encoding == variableOperand {
			next.value = s.variable(5)
			if next.value > 32 {
				s.fail()
			}
			if next.value == 0 {
				next.encoding = literalOperand
			}
		}
		operands = append(operands, next)
	}
	return operands
}

func (s *bitstream) readRecord(layout abbreviation) {
	for i, field := range layout {
		switch {
		// Reject an array of literals: it consumes no bits, so the end of the input would not limit its length.
		case field.encoding == arrayOperand && i == len(layout)-2 && layout[i+1].encoding != literalOperand:
			s.readArray(layout[i+1])
			return
		case field.encoding == blobOperand:
			size := s.variable(6)
			s.align()
			for ; size > 0 && s.err == nil; size-- {
				s.fixed(8)
			}
			s.align()
		default:
			s.readScalar(field)
		}
	}
}

// readArray calls visit for each run of elements that could be text, and returns the last element.
func (s *bitstream) readArray(element operand) uint64 {
	var value uint64
	for count := s.variable(6); count > 0 && s.err == nil; count-- {
		value = s.readScalar(element)
		if value >= ' ' && value <= 0xff {
			s.text = append(s.text, byte(value))
		} else {
			s.endText()
		}
	}
	s.endText()
	return value
}

func (s *bitstream) endText() {
	// Shorter runs are mostly the operands of instructions.
	const minLength = 4
	if len(s.text) >= minLength {
		s.visit(s.text)
	}
	s.text = s.text[:0]
}

const char6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

func (s *bitstream) readScalar(field operand) uint64 {
	switch field.encoding {
	case literalOperand:
		return field.value
	case fixedOperand:
		return s.fixed(field.value)
	case variableOperand:
		return s.variable(field.value)
	case char6Operand:
		return uint64(char6[s.fixed(6)])
	}
	s.fail()
	return 0
}
