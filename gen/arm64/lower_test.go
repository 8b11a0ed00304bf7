package arm64

import (
	"strings"
	"testing"

	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

func must(i *ir.Instruction, err error) ir.Node {
	if err != nil {
		panic(err)
	}
	return i
}

func load(vector int, at Mem) ir.Node {
	return &ir.Instruction{Opcode: opLoad, Operands: []Op{at, U8(vector), U8(vectorBytes)}}
}

func lowered(nodes []ir.Node) (string, error) {
	f := &ir.Function{Nodes: nodes}
	err := Lower(f)
	var lines []string
	for _, i := range f.Instructions() {
		line := i.Opcode
		for _, operand := range i.Operands {
			line += " " + operand.Asm()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; "), err
}

const top = LabelRef("top")

func TestLowering(t *testing.T) {
	row, cell := Mem{Base: reg.RAX}, Mem{Base: reg.RAX, Index: reg.RCX, Scale: 4}
	for want, nodes := range map[string][]ir.Node{
		"ADD $8 R0; SUBS $1 R1; BNE top":       {must(x86.ADDQ(U8(8), reg.RAX)), must(x86.DECQ(reg.RCX)), must(x86.JNZ(top))},
		"CMP R1 R0; CSEL GT R1 R0 R0":          {must(x86.CMPQ(reg.RAX, reg.RCX)), must(x86.CMOVQGT(reg.RCX, reg.RAX))},
		"MOVD 24(RSP) R16; CBZ R16 top":        {must(x86.CMPQ(NewStackAddr(8), U8(0))), must(x86.JEQ(top))},
		"FLDPQ.P 32(R0) (F1, F5)":              {load(1, row), load(5, row.Offset(16)), must(x86.ADDQ(U8(32), reg.RAX))},
		"VLD1.P (R0)(R1) [V1.B16, V2.B16]":     {load(1, row), load(2, row.Offset(16)), must(x86.ADDQ(reg.RCX, reg.RAX))},
		"FMOVQ 0(R0) F1; FMOVQ 16(R0) F1":      {load(1, row), load(1, row.Offset(16))},
		"FMOVQ 0(R0) F1; ADDS $16 R0; BLT top": {load(1, row), must(x86.ADDQ(U8(16), reg.RAX)), must(x86.JLT(top))},
		"ADD R1<<2 R0 R19; FMOVQ 0(R19) F1; FMOVQ 64(R19) F2; ADD $1 R1; ADD R1<<2 R0 R19; FMOVQ 0(R19) F3": {
			load(1, cell), load(2, cell.Offset(64)), must(x86.ADDQ(U8(1), reg.RCX)), load(3, cell),
		},
	} {
		if got, err := lowered(nodes); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestWhatIsNotKnownIsRefused(t *testing.T) {
	compare := must(x86.CMPQ(reg.RAX, reg.RCX))
	for name, nodes := range map[string][]ir.Node{
		"an x86 vector instruction": {must(x86.VADDPS(reg.X0, reg.X1, reg.X2))},
		"a move to a vector":        {must(x86.MOVQ(reg.RAX, reg.X0))},
		"a 32-bit addition":         {must(x86.ADDL(reg.EAX, reg.ECX))},
		"the carry":                 {compare, must(x86.JCC(top))},
		"the flags of a shift":      {compare, must(x86.SHLQ(U8(1), reg.RAX)), must(x86.JEQ(top))},
		"flags across a label":      {compare, ir.Label(top), must(x86.JEQ(top))},
	} {
		if got, err := lowered(nodes); err == nil {
			t.Errorf("%s became %q", name, got)
		}
	}
}
