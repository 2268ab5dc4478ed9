package binary

// These tables have one character for each x86-64 opcode, 16 to a string. The character says what follows the opcode:
//
//	.     nothing
//	m     a ModRM byte
//	b, w  an immediate of 1 or 2 bytes
//	z     an immediate of the operand size, at most 4 bytes
//	v     an immediate of the operand size, at most 8 bytes
//	B, Z  a ModRM byte, then b or z
//	t, T  B or Z if the ModRM byte selects TEST, otherwise m
//	j     a 4-byte jump offset
//	a     an address
//	e     3 bytes
//	p     the byte is a prefix, not an opcode
const (
	oneByte = "" +
		"mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbzp.mmmmbzp." + "mmmmbzp.mmmmbzp." +
		"pppppppppppppppp" + "................" + "...mppppzZbB...." + "bbbbbbbbbbbbbbbb" +
		"BZ.Bmmmmmmmmmmmm" + "................" + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw...BZe.w..b.." + "mmmm....mmmmmmmm" + "bbbbbbbbjj.b...." + "p.pp..tT......mm"
	twoBytes = "" +
		"mmmm.........m.B" + "mmmmmmmmmmmmmmmm" + "mmmm....mmmmmmmm" + "................" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mm..mmmm" +
		"jjjjjjjjjjjjjjjj" + "mmmmmmmmmmmmmmmm" + "...mBm.....mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

// x86 is the start of an instruction: its prefixes and its opcode.
type x86 struct {
	// escape is 0xc4 for VEX, 0x62 for EVEX, and otherwise 0.
	escape byte
	// table is the opcode map: 0 for one-byte opcodes, 1 for 0F, 2 for 0F38, 3 for 0F3A, and so on.
	table  byte
	opcode byte
	// repeat is the last F2 or F3 prefix.
	repeat byte
	// wide is the W bit. short and shortAddress are the operand-size and address-size prefixes.
	wide, short, shortAddress bool
	// long is the L bit of VEX, which selects 256-bit registers.
	long bool
}

// evexRepeat maps the pp field of an EVEX prefix to the F2 or F3 prefix that the field stands for.
var evexRepeat = [4]byte{2: 0xf3, 3: 0xf2}

// decodeX86 returns an instruction's length and the instruction set extension that it belongs to.
func decodeX86(code *[window]byte) (int, string) {
	var x x86
	n := 0
	for ; n < 14 && oneByte[code[n]] == 'p'; n++ {
		x.wide = code[n]&0xf8 == 0x48
		switch code[n] {
		case 0x66:
			x.short = true
		case 0x67:
			x.shortAddress = true
		case 0xf2, 0xf3:
			x.repeat = code[n]
		}
	}
	first, second := code[n], code[n+1]
	switch {
	case first == 0xc5: // two-byte VEX
		x.escape = 0xc4
		x.table = 1
		x.long = second&4 != 0
		n += 2
	case first == 0xc4: // three-byte VEX
		x.escape = first
		x.table = second & 0x1f
		x.long = code[n+2]&4 != 0
		n += 3
	case first == 0x62: // EVEX
		x.escape = first
		x.table = second & 7
		x.wide = code[n+2]&0x80 != 0
		x.repeat = evexRepeat[code[n+2]&3]
		n += 4
	case first == 0x0f && second == 0x38:
		x.table = 2
		n += 2
	case first == 0x0f && second == 0x3a:
		x.table = 3
		n += 2
	case first == 0x0f:
		x.table = 1
		n++
	}
	x.opcode = code[n]
	return n + 1 + x.operands(code[n+1], code[n+2]), x.extension(code[n+1])
}

// operands returns the length of what follows the opcode.
func (x x86) operands(modRM, sib byte) int {
	form := byte('m')
	switch {
	case x.table == 0:
		form = oneByte[x.opcode]
	case x.table == 1 && (x.escape != 0x62 || twoBytes[x.opcode] == 'B'):
		form = twoBytes[x.opcode]
	case x.table == 3:
		form = 'B'
	}
	sized := 4
	if x.short && !x.wide {
		sized = 2
	}
	if (form == 't' || form == 'T') && modRM>>3&7 > 1 {
		form = 'm'
	}
	switch form {
	case 'm':
		return addressLength(modRM, sib)
	case 'B', 't':
		return addressLength(modRM, sib) + 1
	case 'Z', 'T':
		return addressLength(modRM, sib) + sized
	case 'b':
		return 1
	case 'w':
		return 2
	case 'e':
		return 3
	case 'j':
		return 4
	case 'z', 'v', 'a':
		if form == 'v' && x.wide || form == 'a' && !x.shortAddress {
			return 8
		}
		return sized
	}
	return 0
}

// addressLength returns the total length of a ModRM byte, its SIB byte and its displacement.
func addressLength(modRM, sib byte) int {
	mode := modRM >> 6
	base := modRM & 7
	n := 1
	if mode != 3 && base == 4 {
		base = sib & 7
		n = 2
	}
	switch {
	case mode == 1:
		return n + 1
	case mode == 2 || mode == 0 && base == 5:
		return n + 4
	}
	return n
}
