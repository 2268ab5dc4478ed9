package binary

func (x x86) in(table, first, last byte) bool {
	return x.table == table && x.opcode >= first && x.opcode <= last
}

func (x x86) is(table, opcode byte) bool { return x.in(table, opcode, opcode) }

// extension returns the instruction set extension that an instruction belongs to, or "" for SSE2 and older.
func (x x86) extension(modRM byte) string {
	switch {
	case x.escape == 0x62:
		return x.evexExtension()
	case x.escape != 0:
		return x.vexExtension(modRM)
	case x.is(1, 0xa2):
		return CPUID
	case x.is(1, 0xbd) && x.repeat != 0:
		return LZCNT
	case x.in(2, 0xf0, 0xf1) && x.repeat == 0: // MOVBE
		return AVX2
	case x.table > 1, x.in(1, 0x7c, 0x7d), x.is(1, 0xd0), x.is(1, 0xf0),
		x.repeat != 0 && (x.is(1, 0x12) || x.is(1, 0x16) || x.is(1, 0xb8)):
		return SSE4
	}
	return ""
}

func (x x86) evexExtension() string {
	switch {
	case x.table > 3:
		return AVX512FP16
	case x.is(2, 0x72) && x.repeat != 0, x.is(2, 0x52) && x.repeat == 0xf3:
		return AVX512BF16
	case x.in(2, 0x50, 0x53):
		return AVX512VNNI
	case x.is(2, 0x83), !x.wide && (x.is(2, 0x8d) || x.is(2, 0x75) || x.is(2, 0x7d)):
		return AVX512VBMI
	}
	return AVX512
}

func (x x86) vexExtension(modRM byte) string {
	switch {
	case x.is(2, 0x49), x.is(2, 0x4b), x.is(2, 0x5c), x.is(2, 0x5e), x.is(2, 0x6c):
		return AMX
	case x.in(2, 0x50, 0x53):
		return AVXVNNI
	case x.in(1, 0x41, 0x4b), x.in(1, 0x90, 0x99), x.in(3, 0x30, 0x33): // mask registers
		return AVX512
	case x.in(2, 0x18, 0x19) && modRM>>6 == 3: // AVX broadcasts only from memory
		return AVX2
	case x.isNewInHaswell(), x.long && x.isIntegerArithmetic():
		return AVX2
	}
	return AVX
}

// isNewInHaswell reports whether a VEX opcode has no form in AVX.
func (x x86) isNewInHaswell() bool {
	isF16C := x.is(2, 0x13) || x.is(3, 0x1d)
	isPermuteOrBlend := x.is(2, 0x16) || x.is(2, 0x36) || x.in(3, 0x00, 0x02) || x.in(3, 0x38, 0x39) || x.is(3, 0x46)
	// The end of the second map has shifts, broadcasts, masked moves, gathers, FMA and BMI.
	return isF16C || isPermuteOrBlend || x.in(2, 0x45, 0xda) || x.in(2, 0xf2, 0xf7) || x.is(3, 0xf0)
}

// isIntegerArithmetic reports whether AVX has a VEX opcode only for 128-bit registers, and AVX2 widens it.
func (x x86) isIntegerArithmetic() bool {
	switch x.table {
	case 1:
		isMoveOrConversion := x.in(1, 0xe6, 0xe7) || x.is(1, 0xf0)
		return x.in(1, 0x60, 0x6d) || x.in(1, 0x70, 0x76) || x.in(1, 0xd1, 0xfe) && !isMoveOrConversion
	case 2:
		return x.in(2, 0x00, 0x0b) || x.in(2, 0x1c, 0x2b) || x.in(2, 0x30, 0x40)
	}
	return x.in(3, 0x0e, 0x0f) || x.is(3, 0x42) || x.is(3, 0x4c)
}
