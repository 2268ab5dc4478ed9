package binary

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // signatures for old releases of macOS have SHA-1 hashes too
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io"
)

// codeDirectory is the part of a code signature that has a hash of each page before the signature.
type codeDirectory struct {
	Magic, Length, Version, Flags               uint32
	HashOffset, IdentOffset, SpecialSlots       uint32
	CodeSlots, CodeLimit                        uint32
	HashSize, HashType, Platform, PageSizeShift uint8
}

// pageHashes is a code directory's list of hashes.
type pageHashes struct {
	// offset is the list's place in the image, and want is what the image's pages hash to.
	offset int64
	want   []byte
	// isAdHoc says that no certificate vouches for the list, so anyone can write it again.
	isAdHoc bool
}

var (
	errSignature = errors.New("its code signature is damaged")
	hashTypes    = map[uint8]func() hash.Hash{1: sha1.New, 2: sha256.New, 3: sha256.New}
)

// hashPages returns an entry for each code directory of the image's signature, and nothing if it has no signature.
func (m machOImage) hashPages() ([]pageHashes, error) {
	const signatureMagic, directoryMagic, adHoc = 0xfade0cc0, 0xfade0c02, 0x2
	commands := m.commands(codeSignature)
	if len(commands) == 0 {
		return nil, nil
	}
	start := int64(commands[0].word(2))
	signature := io.NewSectionReader(m.in, start, int64(commands[0].word(3)))
	var header struct{ Magic, Length, Count uint32 }
	if binary.Read(signature, binary.BigEndian, &header) != nil || header.Magic != signatureMagic {
		return nil, errSignature
	}
	var lists []pageHashes
	for range header.Count {
		var entry struct{ Slot, Offset uint32 }
		if binary.Read(signature, binary.BigEndian, &entry) != nil {
			return nil, errSignature
		}
		// The other slots have requirements, entitlements and certificates.
		const firstAlternate, alternates = 0x1000, 5
		if entry.Slot != 0 && (entry.Slot < firstAlternate || entry.Slot >= firstAlternate+alternates) {
			continue
		}
		var d codeDirectory
		err := binary.Read(io.NewSectionReader(signature, int64(entry.Offset), signature.Size()), binary.BigEndian, &d)
		if err != nil || d.Magic != directoryMagic || int64(d.CodeLimit) != start {
			return nil, errSignature
		}
		want, err := d.hash(m.in)
		offset := int64(entry.Offset) + int64(d.HashOffset)
		if err != nil || !fits(offset, int64(len(want)), signature.Size()) {
			return nil, errSignature
		}
		lists = append(lists, pageHashes{start + offset, want, d.Flags&adHoc != 0})
	}
	if len(lists) == 0 {
		return nil, errSignature
	}
	return lists, nil
}

func (d codeDirectory) hash(in io.ReaderAt) ([]byte, error) {
	const smallestPage, largestPage = 12, 16
	newHash := hashTypes[d.HashType]
	if newHash == nil || int(d.HashSize) > newHash().Size() {
		return nil, errSignature
	}
	if d.PageSizeShift < smallestPage || d.PageSizeShift > largestPage {
		return nil, errSignature
	}
	var hashes []byte
	page := make([]byte, 1<<d.PageSizeShift)
	for at := int64(0); at < int64(d.CodeLimit); at += int64(len(page)) {
		part := page[:min(int64(len(page)), int64(d.CodeLimit)-at)]
		if _, err := in.ReadAt(part, at); err != nil {
			return nil, err
		}
		sum := newHash()
		sum.Write(part)
		hashes = append(hashes, sum.Sum(nil)[:d.HashSize]...)
	}
	if int64(len(hashes)) != int64(d.CodeSlots)*int64(d.HashSize) {
		return nil, errSignature
	}
	return hashes, nil
}

// renewSignature hashes the pages again, which is all that an ad hoc signature needs after an edit in place. file is
// the whole file that has the image.
func (m machOImage) renewSignature(file io.WriterAt) error {
	_, start, _ := m.in.Outer()
	lists, err := m.hashPages()
	for _, list := range lists {
		err = errors.Join(err, writeAt(file, start+list.offset, binary.LittleEndian, list.want))
	}
	return err
}

// checkSignature returns an error if the image has a signature that the kernel would reject.
func (m machOImage) checkSignature() error {
	lists, err := m.hashPages()
	for _, list := range lists {
		got := make([]byte, len(list.want))
		if _, err := m.in.ReadAt(got, list.offset); err != nil || !bytes.Equal(got, list.want) {
			return errors.New("its code signature does not match its content")
		}
	}
	return err
}
