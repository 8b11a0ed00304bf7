package arm64

import (
	"fmt"
	"testing"
)

// The decoder is Go's own, written from Arm's manual.
func TestEncodingsDecodeAsMeant(t *testing.T) {
	for _, c := range []struct {
		op                        Opcode
		size, immediate, operands int
		want                      string
	}{
		{FADD, 4, 0, 3, "fadd v1.4s, v18.4s, v31.4s"},
		{FADD, 8, 0, 3, "fadd v1.2d, v18.2d, v31.2d"},
		{FSUB, 4, 0, 3, "fsub v1.4s, v18.4s, v31.4s"},
		{FMUL, 8, 0, 3, "fmul v1.2d, v18.2d, v31.2d"},
		{FDIV, 4, 0, 3, "fdiv v1.4s, v18.4s, v31.4s"},
		{FMLA, 8, 0, 3, "fmla v1.2d, v18.2d, v31.2d"},
		{FMLS, 4, 0, 3, "fmls v1.4s, v18.4s, v31.4s"},
		{FMLALane, 4, 1, 3, "fmla v1.4s, v18.4s, v31.s[1]"},
		{FMLALane, 4, 2, 3, "fmla v1.4s, v18.4s, v31.s[2]"},
		{FMLALane, 8, 1, 3, "fmla v1.2d, v18.2d, v31.d[1]"},
		{FMAX, 4, 0, 3, "fmax v1.4s, v18.4s, v31.4s"},
		{FMIN, 8, 0, 3, "fmin v1.2d, v18.2d, v31.2d"},
		{FADDP, 4, 0, 3, "faddp v1.4s, v18.4s, v31.4s"},
		{FCMEQ, 4, 0, 3, "fcmeq v1.4s, v18.4s, v31.4s"},
		{FCMGT, 8, 0, 3, "fcmgt v1.2d, v18.2d, v31.2d"},
		{FSQRT, 4, 0, 2, "fsqrt v1.4s, v18.4s"},
		{FNEG, 8, 0, 2, "fneg v1.2d, v18.2d"},
		{FABS, 4, 0, 2, "fabs v1.4s, v18.4s"},
		{SCVTF, 4, 0, 2, "scvtf v1.4s, v18.4s"},
		{SCVTFFixed, 4, 32, 2, "scvtf v1.4s, v18.4s, #32"},
		{FCVTL, 4, 0, 2, "fcvtl v1.2d, v18.2s"},
		{FCVTN, 4, 0, 2, "fcvtn v1.2s, v18.2d"},
		{MOVI, 4, 0, 1, "movi v1.2d, #0x0"},
		{AND, 8, 0, 3, "and v1.16b, v18.16b, v31.16b"},
		{BIC, 4, 0, 3, "bic v1.16b, v18.16b, v31.16b"},
		{ORR, 8, 0, 3, "orr v1.16b, v18.16b, v31.16b"},
		{EOR, 4, 0, 3, "eor v1.16b, v18.16b, v31.16b"},
		{BSL, 4, 0, 3, "bsl v1.16b, v18.16b, v31.16b"},
		{BIT, 8, 0, 3, "bit v1.16b, v18.16b, v31.16b"},
		{BIF, 4, 0, 3, "bif v1.16b, v18.16b, v31.16b"},
		{ADD, 4, 0, 3, "add v1.4s, v18.4s, v31.4s"},
		{SUB, 8, 0, 3, "sub v1.2d, v18.2d, v31.2d"},
		{ADDP, 8, 0, 3, "addp v1.2d, v18.2d, v31.2d"},
		{CMGE, 4, 0, 3, "cmge v1.4s, v18.4s, v31.4s"},
		{USHL, 4, 0, 3, "ushl v1.4s, v18.4s, v31.4s"},
		{SHL, 4, 23, 2, "shl v1.4s, v18.4s, #23"},
		{SHL, 8, 52, 2, "shl v1.2d, v18.2d, #52"},
		{USHR, 4, 1, 2, "ushr v1.4s, v18.4s, #1"},
		{USHR, 8, 63, 2, "ushr v1.2d, v18.2d, #63"},
		{CLZ, 4, 0, 2, "clz v1.4s, v18.4s"},
		{UMULL, 4, 0, 3, "umull v1.2d, v18.2s, v31.2s"},
		{UMULL2, 4, 0, 3, "umull2 v1.2d, v18.4s, v31.4s"},
		{SMULLBytes, 4, 0, 3, "smull v1.8h, v18.8b, v31.8b"},
		{SMULL2Bytes, 4, 0, 3, "smull2 v1.8h, v18.16b, v31.16b"},
		{ADDPHalves, 4, 0, 3, "addp v1.8h, v18.8h, v31.8h"},
		{SADALPHalves, 4, 0, 2, "sadalp v1.4s, v18.8h"},
		{XTNHalves, 4, 0, 2, "xtn v1.8b, v18.8h"},
		{XTNWords, 4, 0, 2, "xtn v1.4h, v18.4s"},
		{ZIP1, 8, 0, 3, "zip1 v1.2d, v18.2d, v31.2d"},
		{ZIP2, 4, 0, 3, "zip2 v1.4s, v18.4s, v31.4s"},
		{UZP1, 4, 0, 3, "uzp1 v1.4s, v18.4s, v31.4s"},
		{UZP2, 8, 0, 3, "uzp2 v1.2d, v18.2d, v31.2d"},
		{loadIndexed, 0, 0, 3, "ldr q1, [x18,xzr]"},
		{storeIndexed, 0, 0, 3, "str q1, [x18,xzr]"},
	} {
		got, err := disassemble(c.op.encode(c.size, c.immediate, []int{1, 18, 31}[:c.operands]...))
		if got != c.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

// Go's decoder lacks SDOT, so these words are from LLVM's assembler.
func TestSDOTIsEncodedAsLLVMDoes(t *testing.T) {
	for lane, want := range []uint32{0x4f9fe241, 0x4fbfe241, 0x4f9fea41, 0x4fbfea41} {
		word := SDOTLane.encode(4, lane, 1, 18, 31)
		text, err := disassemble(word)
		if word != want || text != fmt.Sprintf("sdot v1.4s, v18.16b, v31.4b[%d]", lane) || err != nil {
			t.Errorf("lane %d: got %#x, %q, %v; want %#x", lane, word, text, err, want)
		}
	}
}
