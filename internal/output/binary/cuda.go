package binary

import (
	"fmt"
	"io"
)

// The kinds of image in a fat binary.
const ptxImage, cubinImage = 1, 2

// zstdFlag marks an image that is compressed with Zstandard, as by -compress-mode=size or balance.
const zstdFlag = 1 << 15

// cudaImageKinds maps the kind of an image in a fat binary to CMake's suffix: PTX is virtual, and a cubin is real.
var cudaImageKinds = map[uint16]string{ptxImage: "virtual", cubinImage: "real"}

// cudaVariant returns the suffix of an architecture-specific (90a) or family-specific (100f) image.
func cudaVariant(flags uint64) string {
	const specific, family = 1 << 20, 1 << 21
	switch flags & (specific | family) {
	case specific:
		return "a"
	case family:
		return "f"
	}
	return ""
}

// readCUDA records the architecture and the format of each image in a section. The section has one fat binary per
// source file.
func (f *File) readCUDA(section io.ReaderAt, size int64) error {
	type fat struct {
		Magic         uint32
		_, HeaderSize uint16
		Size          int64
	}
	type image struct {
		Kind, _    uint16
		HeaderSize uint32
		Size       int64
		_          [2]uint32
		// The version of a PTX image is that of the PTX ISA.
		Minor, Major uint16
		Arch         uint32
		_            [2]uint32
		Flags        uint64
	}
	const magic = 0xba55ed50
	for offset := int64(0); offset < size; {
		if isPadding(section, offset) {
			offset += 8
			continue
		}
		header, err := readAt[fat](section, offset)
		offset += int64(header.HeaderSize)
		if err != nil || header.Magic != magic || header.HeaderSize == 0 || !fits(offset, header.Size, size) {
			return errGPUCode
		}
		for end := offset + header.Size; offset < end; {
			entry, err := readAt[image](section, offset)
			if err != nil || entry.HeaderSize == 0 || !fits(offset+int64(entry.HeaderSize), entry.Size, end) {
				return errGPUCode
			}
			if kind, known := cudaImageKinds[entry.Kind]; known {
				f.GPUCode.Add(fmt.Sprintf("%d%s-%s", entry.Arch, cudaVariant(entry.Flags), kind))
				f.CUDAZstd = f.CUDAZstd || entry.Flags&zstdFlag != 0
			}
			if entry.Kind == ptxImage {
				raiseMinimum(&f.PTXVersion, fmt.Sprintf("%d.%d", entry.Major, entry.Minor))
			}
			offset += int64(entry.HeaderSize) + entry.Size
		}
	}
	return nil
}
