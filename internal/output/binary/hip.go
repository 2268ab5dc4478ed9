package binary

import (
	"compress/zlib"
	"encoding/binary"
	"io"
	"math"
	"regexp"

	"github.com/klauspost/compress/zstd"
)

var hipTarget = regexp.MustCompile(
	`amdgcn-amd-amdhsa-\w*-(gfx(?:\d+(?:-\d+)?-generic|[0-9a-f]+)(?::(?:sramecc|xnack)[+-])*)`)

const bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"

// readHIP records the architectures listed in the header of each clang offload bundle. Bundles are page-aligned.
func (f *File) readHIP(section io.ReaderAt, size int64) error {
	const page = 4096
	// A compressed bundle of version 1 does not state its size, so any later page may still belong to that bundle.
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

// readAnyBundle reads a compressed or uncompressed bundle. It returns the bundle's size in the file, or 0 if the bundle
// does not state its size.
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
		start = 24
		size = int64(uint32(header.Size))
	default:
		start = 32
		size = header.Size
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
	// Decompressing the rest is the only way to check that the code is complete.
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

// readBundle reads only a bundle's list of entries. It returns the offsets at which the bundle and the list end.
func (f *File) readBundle(in io.Reader) (end, listEnd int64, err error) {
	const maxEntries, maxTargetLength = 1024, 1024
	var header struct {
		Magic [len(bundleMagic)]byte
		Count uint64
	}
	err = binary.Read(in, binary.LittleEndian, &header)
	if err != nil || string(header.Magic[:]) != bundleMagic || header.Count == 0 || header.Count > maxEntries {
		return 0, 0, errGPUCode
	}
	listEnd = int64(binary.Size(header))
	for range header.Count {
		var entry struct{ Offset, Size, NameSize int64 }
		err := binary.Read(in, binary.LittleEndian, &entry)
		if err != nil || !fits(entry.Offset, entry.Size, math.MaxInt64) || !fits(0, entry.NameSize, maxTargetLength) {
			return 0, 0, errGPUCode
		}
		name := make([]byte, entry.NameSize)
		if _, err := io.ReadFull(in, name); err != nil {
			return 0, 0, err
		}
		match := hipTarget.FindSubmatch(name)
		if match != nil {
			f.GPUCode.Add(string(match[1]))
		}
		listEnd += int64(binary.Size(entry)) + entry.NameSize
		// The host's entry is empty, and its offset can be past the end of the code.
		if entry.Size > 0 {
			end = max(end, entry.Offset+entry.Size)
		}
	}
	return max(end, listEnd), listEnd, nil
}
