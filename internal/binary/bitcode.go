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
