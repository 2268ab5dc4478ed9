package binary

import (
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"

	"github.com/klauspost/compress/zstd"
)

func readAt[T any](in io.ReaderAt, offset int64) (value T, err error) {
	err = binary.Read(io.NewSectionReader(in, offset, int64(binary.Size(value))), binary.LittleEndian, &value)
	return value, err
}

var errGPUCode = errors.New("its GPU code is cut off or damaged")

// fits reports whether that many bytes from offset end at or before end.
func fits(offset, length, end int64) bool {
	return offset >= 0 && length >= 0 && offset <= end && length <= end-offset
}

// isPadding reports whether the 8 bytes at offset, or as many as are left, are zero.
func isPadding(section io.ReaderAt, offset int64) bool {
	var word [8]byte
	size, _ := section.ReadAt(word[:], offset) // the caller's next read meets the same error
	return size > 0 && word == [8]byte{}
}

// readCUDA walks the fat binaries of a section, one for each source file, and the images in each.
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
		_          [3]uint32
		Arch       uint32
		_          [2]uint32
		Flags      uint64
	}
	const magic, specific, family = 0xba55ed50, 1 << 20, 1 << 21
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
			one, err := readAt[image](section, offset)
			if err != nil || one.HeaderSize == 0 || !fits(offset+int64(one.HeaderSize), one.Size, end) {
				return errGPUCode
			}
			variant := map[uint64]string{specific: "a", family: "f"}[one.Flags&(specific|family)]
			if kind, known := map[uint16]string{1: "virtual", 2: "real"}[one.Kind]; known {
				f.GPUCode.Add(fmt.Sprintf("%d%s-%s", one.Arch, variant, kind))
			}
			offset += int64(one.HeaderSize) + one.Size
		}
	}
	return nil
}

var hipTarget = regexp.MustCompile(`amdgcn-amd-amdhsa-\w*-(gfx(?:\d+(?:-\d+)?-generic|[0-9a-f]+)(?::(?:sramecc|xnack)[+-])*)`)

const bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"

// readHIP reads the list at the head of each of clang's offload bundles, which start at multiples of a page.
func (f *File) readHIP(section io.ReaderAt, size int64) error {
	const page = 4096
	// The first version of a compressed bundle has no size, so any page after its start may be more of it.
	var unsized bool
	for offset := int64(0); offset < size; {
		rest := io.NewSectionReader(section, offset, size-offset)
		found, err := formatOf(rest)
		var length int64
		switch {
		case err != nil:
		case found == hipFormat:
			length, err = f.readAnyBundle(rest)
			unsized = length == 0
		case offset == 0 || !unsized && !isPadding(rest, 0):
			err = errGPUCode
		}
		if err != nil || !fits(offset, length, size) {
			return errGPUCode
		}
		offset += max(1, (length+page-1)/page) * page
	}
	return nil
}

// readAnyBundle returns the bundle's size in the file, or 0 if the bundle does not give it.
func (f *File) readAnyBundle(in *io.SectionReader) (int64, error) {
	header, err := readAt[struct {
		Magic           [4]byte
		Version, Method uint16
		Size            int64
	}](in, 0)
	if err != nil {
		return 0, err
	}
	if string(header.Magic[:]) != "CCOB" {
		end, _, err := f.readBundle(in)
		return end, err
	}
	var start, size int64
	switch header.Version {
	case 1:
		start = 20
	case 2:
		start, size = 24, int64(uint32(header.Size))
	default:
		start, size = 32, header.Size
	}
	return size, f.readCompressedBundle(io.NewSectionReader(in, start, in.Size()), header.Method)
}

func (f *File) readCompressedBundle(in io.Reader, method uint16) error {
	plain, err := decompress(in, method)
	if err != nil {
		return err
	}
	defer plain.Close()
	end, listEnd, err := f.readBundle(plain)
	if err != nil {
		return err
	}
	// Only this shows that the code is all there.
	_, err = io.CopyN(io.Discard, plain, end-listEnd)
	return err
}

func decompress(in io.Reader, method uint16) (io.ReadCloser, error) {
	if method == 0 {
		return zlib.NewReader(in)
	}
	plain, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
	if err != nil {
		return nil, err
	}
	return plain.IOReadCloser(), nil
}

// readBundle reads a bundle's list and no more. It returns where the bundle ends, and where the list does.
func (f *File) readBundle(in io.Reader) (end, listEnd int64, err error) {
	const mostEntries, longestTarget = 1024, 1024
	var header struct {
		Magic [len(bundleMagic)]byte
		Count uint64
	}
	err = binary.Read(in, binary.LittleEndian, &header)
	if err != nil || string(header.Magic[:]) != bundleMagic || header.Count == 0 || header.Count > mostEntries {
		return 0, 0, errGPUCode
	}
	listEnd = int64(binary.Size(header))
	for range header.Count {
		var entry struct{ Offset, Size, NameSize int64 }
		err := binary.Read(in, binary.LittleEndian, &entry)
		if err != nil || !fits(entry.Offset, entry.Size, math.MaxInt64) || !fits(0, entry.NameSize, longestTarget) {
			return 0, 0, errGPUCode
		}
		name := make([]byte, entry.NameSize)
		if _, err := io.ReadFull(in, name); err != nil {
			return 0, 0, err
		}
		if match := hipTarget.FindSubmatch(name); match != nil {
			f.GPUCode.Add(string(match[1]))
		}
		listEnd += int64(binary.Size(entry)) + entry.NameSize
		// The host's entry is empty, and its offset can lie past the last code.
		if entry.Size > 0 {
			end = max(end, entry.Offset+entry.Size)
		}
	}
	return max(end, listEnd), listEnd, nil
}
