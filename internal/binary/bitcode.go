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
	// bitcodeStart adds the header of the identification block, with which every module starts.
	bitcodeStart = bitcodeMagic + "\x35\x14\x00\x00"
)

// BitcodeStrings calls visit with the strings of all LLVM bitcode in a file: on its own, or inside an object, an
// archive or an uncompressed offload bundle. A search of the file's bytes misses those strings, since a character
// has 6 to 8 bits and starts at any bit. Blobs are left out: they are plain bytes. visit must not keep its argument.
//
// Bitcode that is damaged is read as far as it goes, and the error is only ever that of the file.
func BitcodeStrings(file io.ReaderAt, visit func(text []byte)) error {
	piece := make([]byte, 64<<10)
	for offset := int64(0); ; {
		size, err := file.ReadAt(piece, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		start := bytes.Index(piece[:size], []byte(bitcodeStart))
		if start < 0 && size < len(piece) {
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

// checkBitcode refuses a file of bitcode that BitcodeStrings could not read to its end.
func checkBitcode(in *io.SectionReader) error {
	blocks := bufio.NewReader(io.NewSectionReader(in, int64(len(bitcodeMagic)), in.Size()))
	stream := bitstream{bits: bits{in: blocks}, visit: func([]byte) {}, shared: map[uint64][]abbreviation{}}
	stream.readModule()
	// From version 2 on, a module's names are in a table after it.
	lacksStrings := stream.version >= 2 && !stream.hasStrings
	if stream.err != nil || stream.wrongLength || !stream.hasModule || lacksStrings {
		return errBitcode
	}
	return nil
}

// checkWrappedBitcode is for Apple's targets, whose bitcode has a header that says where it lies.
func checkWrappedBitcode(in *io.SectionReader) error {
	header, err := readAt[struct{ Magic, Version, Offset, Size uint32 }](in, 0)
	if err != nil || !within(uint64(header.Offset), uint64(header.Size), in.Size()) {
		return errBitcode
	}
	return checkBitcode(io.NewSectionReader(in, int64(header.Offset), int64(header.Size)))
}

// checkEmbeddedBitcode is for a section that can also hold something else, as that of a bundle's host does.
func checkEmbeddedBitcode(section *io.SectionReader) error {
	found, err := formatOf(section)
	if err != nil || found != bitcodeFormat {
		return err
	}
	return checkBitcode(section)
}
