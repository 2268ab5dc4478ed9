package binary

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
)

const (
	bitcodeMagic = "BC\xc0\xde"
	// bitcodeStart is the magic number followed by the header of the identification block, which starts every module.
	bitcodeStart = bitcodeMagic + "\x35\x14\x00\x00"
)

// BitcodeStrings calls visit with each string in the LLVM bitcode of a file. The bitcode may be the whole file, or be
// embedded in an object, an archive or an uncompressed offload bundle. A byte search misses these strings, because a
// character has 6 to 8 bits and can start at any bit. Blobs are skipped, because a byte search does find them. visit
// must not retain its argument.
//
// Damaged bitcode is read up to the damage. BitcodeStrings returns only I/O errors.
func BitcodeStrings(file io.ReaderAt, visit func(text []byte)) error {
	chunk := make([]byte, 64<<10)
	for offset := int64(0); ; {
		size, err := file.ReadAt(chunk, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		start := bytes.Index(chunk[:size], []byte(bitcodeStart))
		if start < 0 && size < len(chunk) {
			return nil
		}
		if start < 0 {
			offset += int64(size - len(bitcodeStart))
			continue
		}
		offset += int64(start + len(bitcodeMagic))
		in := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64-offset))
		stream := bitstream{bits: bits{in: in}, visit: visit, shared: map[uint64][]abbreviation{}}
		stream.readModule()
		if stream.err != nil && !errors.Is(stream.err, errBitcode) && !errors.Is(stream.err, io.EOF) {
			return stream.err
		}
	}
}

// checkBitcode returns an error for a bitcode file that BitcodeStrings could not read to the end.
func checkBitcode(in *io.SectionReader) error {
	blocks := bufio.NewReader(io.NewSectionReader(in, int64(len(bitcodeMagic)), in.Size()))
	stream := bitstream{bits: bits{in: blocks}, visit: func([]byte) {}, shared: map[uint64][]abbreviation{}}
	stream.readModule()
	// From version 2 on, a module's names are in a string table that follows the module.
	lacksStrings := stream.version >= 2 && !stream.hasStrings
	if stream.err != nil || stream.wrongLength || !stream.hasModule || lacksStrings {
		return errBitcode
	}
	return nil
}

// checkWrappedBitcode checks bitcode for Apple targets, which has a wrapper header with the bitcode's offset and size.
func checkWrappedBitcode(in *io.SectionReader) error {
	header, err := readAt[struct{ Magic, Version, Offset, Size uint32 }](in, 0)
	if err != nil || !within(uint64(header.Offset), uint64(header.Size), in.Size()) {
		return errBitcode
	}
	return checkBitcode(io.NewSectionReader(in, int64(header.Offset), int64(header.Size)))
}

// checkEmbeddedBitcode checks a section only if it contains bitcode. The host's section in an offload bundle, for
// example, contains something else.
func checkEmbeddedBitcode(section *io.SectionReader) error {
	found, err := formatOf(section)
	if err != nil || found != bitcodeFormat {
		return err
	}
	return checkBitcode(section)
}
