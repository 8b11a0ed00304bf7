package arm64

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/arch/arm64/arm64asm"
)

// An Opcode is a NEON instruction on registers. Go's assembler lacks most of them, so
// they are written as words.
type Opcode struct {
	// bits is the instruction on 32-bit elements, with its other fields 0.
	bits uint32
	form form
}

// A form says how the elements' size and an immediate are encoded.
type form int

const (
	fixed      form = iota // neither is
	sized                  // bit 22 is set for 64-bit elements
	byLane                 // sized, with a lane of the last source
	leftShift              // the immediate is added to the elements' width
	rightShift             // it is taken from twice that
)

// The instructions, under Arm's names.
var (
	FADD     = Opcode{0x4e20d400, sized}
	FSUB     = Opcode{0x4ea0d400, sized}
	FMUL     = Opcode{0x6e20dc00, sized}
	FDIV     = Opcode{0x6e20fc00, sized}
	FMLA     = Opcode{0x4e20cc00, sized}
	FMLS     = Opcode{0x4ea0cc00, sized}
	FMLALane = Opcode{0x4f801000, byLane}
	FMAX     = Opcode{0x4e20f400, sized}
	FMIN     = Opcode{0x4ea0f400, sized}
	FADDP    = Opcode{0x6e20d400, sized}
	FCMEQ    = Opcode{0x4e20e400, sized}
	FCMGT    = Opcode{0x6ea0e400, sized}
	FSQRT    = Opcode{0x6ea1f800, sized}
	FNEG     = Opcode{0x6ea0f800, sized}
	FABS     = Opcode{0x4ea0f800, sized}

	SCVTF      = Opcode{0x4e21d800, sized}
	SCVTFFixed = Opcode{0x4f00e400, rightShift}
	FCVTL      = Opcode{0x0e617800, fixed} // two float32s to float64
	FCVTN      = Opcode{0x0e616800, fixed} // and back

	MOVI = Opcode{0x6f00e400, fixed} // of zero
	AND  = Opcode{0x4e201c00, fixed}
	BIC  = Opcode{0x4e601c00, fixed}
	ORR  = Opcode{0x4ea01c00, fixed}
	EOR  = Opcode{0x6e201c00, fixed}
	BSL  = Opcode{0x6e601c00, fixed}
	BIT  = Opcode{0x6ea01c00, fixed}
	BIF  = Opcode{0x6ee01c00, fixed}

	ADD    = Opcode{0x4ea08400, sized}
	SUB    = Opcode{0x6ea08400, sized}
	ADDP   = Opcode{0x4ea0bc00, sized}
	CMGE   = Opcode{0x4ea03c00, sized}
	USHL   = Opcode{0x6ea04400, sized}
	SHL    = Opcode{0x4f005400, leftShift}
	USHR   = Opcode{0x6f000400, rightShift}
	CLZ    = Opcode{0x6ea04800, fixed} // of 32-bit words
	UMULL  = Opcode{0x2ea0c000, fixed} // the lower two 32-bit words to 64 bits
	UMULL2 = Opcode{0x6ea0c000, fixed} // and the upper two

	SDOTLane = Opcode{0x4f80e000, byLane}
	// These are named for their sources' elements, of 8, 16 or 32 bits.
	SMULLBytes   = Opcode{0x0e20c000, fixed}
	SMULL2Bytes  = Opcode{0x4e20c000, fixed}
	ADDPHalves   = Opcode{0x4e60bc00, fixed}
	SADALPHalves = Opcode{0x4e606800, fixed}
	XTNHalves    = Opcode{0x0e212800, fixed}
	XTNWords     = Opcode{0x0e612800, fixed}

	ZIP1 = Opcode{0x4e803800, sized}
	ZIP2 = Opcode{0x4e807800, sized}
	UZP1 = Opcode{0x4e801800, sized}
	UZP2 = Opcode{0x4e805800, sized}

	// A whole vector at the sum of two general registers.
	loadIndexed  = Opcode{0x3ce06800, fixed}
	storeIndexed = Opcode{0x3ca06800, fixed}
)

// encode takes the numbers of the destination and of up to two sources.
func (op Opcode) encode(elementBytes, immediate int, registers ...int) uint32 {
	fields := 0
	for i, r := range registers {
		fields |= r << []int{0, 5, 16}[i]
	}
	double, width := elementBytes/8, 8*elementBytes
	switch op.form {
	case sized:
		fields |= double << 22
	case byLane:
		word := immediate << double
		fields |= double<<22 | word&1<<21 | word>>1<<11
	case leftShift:
		fields |= (width + immediate) << 16
	case rightShift:
		fields |= (2*width - immediate) << 16
	}
	return op.bits | uint32(fields)
}

// disassemble is a word in Arm's own syntax, destination first.
func disassemble(word uint32) (string, error) {
	const registersAndLane = 0x003f0bff
	if word&^registersAndLane == SDOTLane.bits { // which is newer than the decoder
		return fmt.Sprintf("sdot v%d.4s, v%d.16b, v%d.4b[%d]", word&31, word>>5&31, word>>16&31, word>>21&1|word>>10&2), nil
	}
	decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
	if err != nil {
		return "", fmt.Errorf("the word %#08x: %w", word, err)
	}
	return arm64asm.GNUSyntax(decoded), nil
}
