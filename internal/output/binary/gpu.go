package binary

import (
	"encoding/binary"
	"errors"
	"io"
)

func readAt[T any](in io.ReaderAt, offset int64) (value T, err error) {
	err = binary.Read(io.NewSectionReader(in, offset, int64(binary.Size(value))), binary.LittleEndian, &value)
	return value, err
}

var errGPUCode = errors.New("its GPU code is cut off or damaged")

// fits reports whether length bytes starting at offset end at or before end.
func fits(offset, length, end int64) bool {
	return offset >= 0 && length >= 0 && offset <= end && length <= end-offset
}

// isPadding reports whether the 8 bytes at offset are all zero. Near the end it checks the remaining bytes.
func isPadding(section io.ReaderAt, offset int64) bool {
	var word [8]byte
	size, _ := section.ReadAt(word[:], offset) // the caller's next read reports the same error
	return size > 0 && word == [8]byte{}
}
