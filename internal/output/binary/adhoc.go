package binary

import (
	"crypto"
	_ "crypto/sha1" // for crypto.SHA1
	_ "crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// renewSignatures hashes the pages of a Mach-O file again, which is all that an ad hoc signature needs after an edit in
// place. It leaves a file of any other format as it is.
func renewSignatures(file *os.File, size int64) error {
	found, err := formatOf(io.NewSectionReader(file, 0, size))
	switch {
	case err == nil && found == machOFormat:
		return renewSignature(file, 0, size)
	case err != nil || found != universalFormat:
		return err
	}
	fat, err := macho.NewFatFile(file)
	if err != nil {
		return err
	}
	for _, half := range fat.Arches {
		if err := renewSignature(file, int64(half.Offset), int64(half.Size)); err != nil {
			return err
		}
	}
	return nil
}

// codeDirectory is the start of the blob that has a signature's hashes.
type codeDirectory struct {
	Magic, Length, Version, Flags, HashOffset, NameOffset, SpecialSlots, CodeSlots, CodeLimit uint32
	HashSize, HashType, Platform, PageBits                                                    uint8
}

var (
	signatureHashes = map[uint8]crypto.Hash{1: crypto.SHA1, 2: crypto.SHA256}
	errSignature    = errors.New("its signature is damaged, or of a kind that kiln cannot renew")
)

func renewSignature(file *os.File, start, size int64) error {
	const codeSignatureCommand, codeDirectoryMagic, maxBlobs = 0x1d, 0xfade0c02, 16
	in := io.NewSectionReader(file, start, size)
	m, err := macho.NewFile(in)
	if err != nil {
		return err
	}
	read := func(at int64, value any) error {
		return binary.Read(io.NewSectionReader(in, at, size), binary.BigEndian, value)
	}
	for _, load := range m.Loads {
		if raw := load.Raw(); len(raw) < 16 || m.ByteOrder.Uint32(raw) != codeSignatureCommand {
			continue
		}
		signature := int64(m.ByteOrder.Uint32(load.Raw()[8:]))
		var header struct{ Magic, Length, Count uint32 }
		if read(signature, &header) != nil || header.Count > maxBlobs {
			return errSignature
		}
		blobs := make([]struct{ Type, Offset uint32 }, header.Count)
		if read(signature+int64(binary.Size(header)), blobs) != nil {
			return errSignature
		}
		for _, blob := range blobs {
			var directory codeDirectory
			at := signature + int64(blob.Offset)
			if read(at, &directory) != nil || directory.Magic != codeDirectoryMagic {
				continue
			}
			hashes, err := directory.hashPages(in)
			if err != nil {
				return err
			}
			if _, err := file.WriteAt(hashes, start+at+int64(directory.HashOffset)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d codeDirectory) hashPages(in *io.SectionReader) ([]byte, error) {
	kind, isKnown := signatureHashes[d.HashType]
	if !isKnown || int(d.HashSize) != kind.Size() || d.PageBits < 12 || d.PageBits > 16 ||
		int64(d.CodeLimit) > in.Size() {
		return nil, errSignature
	}
	var hashes []byte
	page := make([]byte, 1<<d.PageBits)
	for at := int64(0); at < int64(d.CodeLimit); at += int64(len(page)) {
		content := page[:min(int64(len(page)), int64(d.CodeLimit)-at)]
		if _, err := in.ReadAt(content, at); err != nil {
			return nil, err
		}
		hash := kind.New()
		hash.Write(content)
		hashes = hash.Sum(hashes)
	}
	if len(hashes) != int(d.CodeSlots)*kind.Size() {
		return nil, errSignature
	}
	return hashes, nil
}
