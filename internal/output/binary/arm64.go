package binary

import "encoding/binary"

// decodeArm64 is the decoder for 64-bit Arm, whose instructions all have 4 bytes.
func decodeArm64(code *[window]byte) (length int, extension string) {
	word := binary.LittleEndian.Uint32(code[:])
	switch {
	case word>>25&0xf == 2:
		extension = SVE
	case word&0x9fe0fc00 == 0x0e809400, word&0x9fc0f400 == 0x0f80e000:
		extension = DotProduct
	case word&0xdfe0fc00 == 0x4e80a400:
		extension = I8MM
	case word&0x9f60c400 == 0x0e400400:
		extension = FP16
	}
	return 4, extension
}
